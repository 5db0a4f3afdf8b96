//! Feeds the mappers from a table: Spark reads the columns that the job uses, and spells each row.

use anyhow::Result;
use pathroll_command::{JobKind, JobOptions};
use pathroll_common::bail_usage;
use pathroll_common::input::Sample;
use pathroll_evaluator::needs::Needs;
use pathroll_mapper::side_files;
use pathroll_mapper::source::{self};
use serde_json::{Map, Value};

use super::sql::Feed;
use crate::launch::pin::pin;
use crate::spark_task::{CellKind, TableColumn};

/// A column of the table. A field `b` of a struct `a` is the column `a.b`.
struct Leaf {
    name: String,
    /// How SQL names it.
    reference: String,
    type_name: String,
}

/// Checks a job against the `schema` of a table, and pins its columns.
pub fn feed(job: &JobOptions, table: &str, schema: &Value) -> Result<(JobOptions, Feed)> {
    if !matches!(job.kind, JobKind::Rollup | JobKind::Rank) {
        bail_usage!("{} reads lines of text, and no table; give --input", job.kind);
    }
    let mut leaves = Vec::new();
    add_leaves(schema, &[], &mut leaves);

    // Tasks read the rows as JSON Lines. One made-up line shows the names, and what they hold.
    let job = job.amended(|settings| settings.set("input-format", "jsonl"))?;
    let line: Map<_, _> = leaves.iter().map(|leaf| (leaf.name.clone(), leaf.example())).collect();
    let text = format!("{}\n", Value::from(line)).into_bytes();
    let sample = Sample { text, file: 0, name: table.to_owned() };
    let (needs, scan) = (
        Needs::of(&*side_files::resolve(&job.plan)?)?,
        job.plan.scan().expect("a job that reads records"),
    );
    let columns = source::pin(scan, needs.clone(), &sample, None)?.columns;

    let (mut cells, mut arguments) = (Vec::new(), String::new());
    for index in columns.used(&needs) {
        let mut named = leaves.iter().filter(|leaf| leaf.name.as_bytes() == columns.names[index]);
        let (Some(leaf), None) = (named.next(), named.next()) else {
            bail_usage!("two columns of {table} are named as column {} is", index + 1);
        };
        let (kind, cell) = leaf.cell()?;
        cells.push(format!("nvl({cell}, '')"));
        arguments += &format!(" --column {}", TableColumn { kind, name: leaf.name.clone() });
    }
    let lines = format!(r"SELECT concat_ws('\t', {}) AS line FROM {table}", cells.join(", "));
    Ok((pin(&job, &sample, None)?.0, Feed { statements: Vec::new(), lines, arguments }))
}

fn add_leaves(fields: &Value, above: &[&str], leaves: &mut Vec<Leaf>) {
    for field in fields["fields"].as_array().into_iter().flatten() {
        let steps = [above, &[field["name"].as_str().unwrap_or_default()]].concat();
        let type_name = match &field["type"] {
            inner if inner["type"] == "struct" => {
                add_leaves(inner, &steps, leaves);
                continue;
            }
            list if list["elementType"] == "string" => "list",
            other => other.as_str().or(other["type"].as_str()).unwrap_or_default(),
        };
        let quoted: Vec<_> =
            steps.iter().map(|it| format!("`{}`", it.replace('`', "``"))).collect();
        leaves.push(Leaf {
            name: steps.join(".").to_lowercase(),
            reference: quoted.join("."),
            type_name: type_name.split(['(', ' ']).next().unwrap_or_default().to_owned(),
        });
    }
}

impl Leaf {
    /// How its values travel, and the SQL that spells one.
    fn cell(&self) -> Result<(CellKind, String)> {
        let Self { name, reference, type_name } = self;
        let cast = format!("cast({reference} AS STRING)");
        Ok(match type_name.as_str() {
            "string" | "varchar" | "char" | "binary" => {
                (CellKind::Bytes, format!("hex({reference})"))
            }
            "byte" | "short" | "integer" | "long" | "decimal" => (CellKind::Number, cast),
            "float" => (CellKind::Float, cast),
            "double" => (CellKind::Double, cast),
            "boolean" | "void" => (CellKind::Word, cast),
            "date" => (CellKind::Date, cast),
            "timestamp_ntz" => (CellKind::Date, format!("replace({cast}, ' ', 'T')")),
            "timestamp" => (CellKind::Instant, format!("cast(unix_micros({reference}) AS STRING)")),
            "list" => (
                CellKind::List,
                format!(
                    "concat_ws('', transform({reference}, it -> concat(nvl(hex(it), ''), ',')))"
                ),
            ),
            _ => bail_usage!(
                "the column '{name}' has the type {type_name}, which pathroll cannot read"
            ),
        })
    }

    /// A value of its kind. A string may hold any, so it has none.
    fn example(&self) -> Value {
        match self.cell().map(|(kind, _)| kind) {
            Ok(CellKind::Number | CellKind::Float | CellKind::Double) => 1.into(),
            Ok(CellKind::Date | CellKind::Instant) => "2024-01-31".into(),
            _ => Value::Null,
        }
    }
}
