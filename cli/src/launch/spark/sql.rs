//! A job as Spark's SQL. `spark_task` is the other end of its two `TRANSFORM`s.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use pathroll_command::task::literally;
use pathroll_command::{JobKind, JobOptions, arguments};
use pathroll_common::bail_usage;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::launch::preflight::Cleared;
use crate::spark_task::{self, REPORT, line_end};

/// The view that has the result. Its rows are blocks of lines, and the reports of the tasks.
pub const RESULT: &str = "pathroll_blocks";

/// Files that are not to be cut are put together up to this size.
const TASK_BYTES: u64 = 64 << 20;

/// Without this, a session that knows Hive would use Hive's own escapes.
const PLAIN: &str = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'";

/// How Spark feeds the mappers.
pub struct Feed {
    /// What has to be run first.
    pub statements: Vec<String>,
    /// A query with one column, `line`.
    pub lines: String,
    /// What tells the mapper how to read those lines.
    pub arguments: String,
}

impl Feed {
    /// Spark reads the files as plain bytes, with its own credentials, and the mappers decode them.
    pub fn of_files(Cleared { job, inputs, files, dealing, .. }: &Cleared) -> Self {
        let format = job.plan.scan().and_then(|scan| scan.reading.format);
        let mut statements = vec!["SET spark.sql.chunkBase64String.enabled = false".to_owned()];
        if dealing.whole_files || format.is_some_and(|format| format.is_columnar()) {
            let most = files.iter().map(|file| file.size).fold(TASK_BYTES, u64::max);
            statements.push(format!("SET spark.sql.files.maxPartitionBytes = {most}"));
            statements.push("SET spark.sql.files.minPartitionNum = 1".to_owned());
        }
        let (separator, mut queries) = (literal(&char::from(line_end(format)).to_string()), vec![]);
        for (number, pattern) in (1..).zip(patterns(inputs)) {
            statements.push(format!(
                "CREATE OR REPLACE TEMPORARY VIEW pathroll_files_{number} USING text\n\
                 OPTIONS (path {}, lineSep {separator}, recursiveFileLookup true)",
                literal(&pattern)
            ));
            queries.push(format!(
                "SELECT concat_ws(' ', input_file_name(), input_file_block_start(), \
                 input_file_block_length(), base64(cast(value AS BINARY))) AS line\n  FROM pathroll_files_{number}"
            ));
        }
        Self { statements, lines: queries.join("\n  UNION ALL "), arguments: String::new() }
    }
}

/// As few patterns as cover the inputs, since each takes a view and a manifest names thousands.
fn patterns(inputs: &[String]) -> Vec<String> {
    let (mut by_folder, mut patterns) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let is_plain = |name: &str| !name.is_empty() && literally(name) == name && !name.contains(',');
    for input in inputs {
        match input
            .rsplit_once('/')
            .filter(|(above, name)| is_plain(name) && !above.ends_with(":/"))
        {
            Some((folder, name)) => by_folder.entry(folder).or_default().push(name),
            None => patterns.push(input.clone()),
        }
    }
    patterns.extend(by_folder.into_iter().map(|(folder, names)| match &names[..] {
        [name] => format!("{folder}/{name}"),
        _ => format!("{folder}/{{{}}}", names.join(",")),
    }));
    patterns
}

/// The statements that define [`RESULT`].
pub fn statements(job: &JobOptions, feed: Feed, reducers: Option<u32>) -> Result<Vec<String>> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let files = [vec![program], job.side_files()].concat();
    let names: Vec<_> =
        files.iter().map(|it| it.file_name().unwrap_or_default().display().to_string()).collect();
    if let Some(name) = names.iter().find(|name| names.iter().filter(|it| it == name).count() > 1) {
        bail_usage!("Spark ships files by their names, and two are named {name}; rename one");
    }
    let options = format!(
        "--job {}",
        arguments::inline(&job.with_side_files(&names[1..])?.settings.to_string())
    );
    let transform = |columns: &str, stage: &str, from: &str| -> Result<String> {
        let program = shlex::try_quote(&names[0])?;
        let command = literal(&format!("./{program} {} {stage} {options}", spark_task::COMMAND));
        Ok(format!(
            "SELECT TRANSFORM({columns}) {PLAIN}\n  USING {command}\n  AS (bucket INT, block STRING) {PLAIN}\nFROM (\n  {from})"
        ))
    };
    let define = |view: &str, query| format!("CREATE OR REPLACE TEMPORARY VIEW {view} AS\n{query}");
    // With several buckets for each reducer, Spark's hash deals them out evenly.
    let buckets = reducers.map_or(256, |count| count.saturating_mul(8).clamp(256, 4096));
    let mapped =
        transform("line", &format!("map --buckets {buckets}{}", feed.arguments), &feed.lines)?;

    let add = |file| Ok(format!("ADD FILE {}", file_uri(&std::path::absolute(file)?)));
    let mut statements = files.iter().map(add).collect::<Result<Vec<_>>>()?;
    statements.extend(feed.statements);
    if job.kind == JobKind::Expand {
        statements.push(define(RESULT, mapped));
        return Ok(statements);
    }
    let shuffled = match reducers {
        Some(count) => format!("SELECT /*+ REPARTITION({count}, bucket) */ * FROM pathroll_mapped"),
        None => "SELECT * FROM pathroll_mapped DISTRIBUTE BY bucket".to_owned(),
    };
    statements.push(define("pathroll_mapped", mapped));
    statements.push(define(RESULT, transform("bucket, block", "reduce", &shuffled)?));
    Ok(statements)
}

/// The lines in a row of [`RESULT`], unless it is a report.
pub fn text() -> String {
    format!("if(bucket = {REPORT}, NULL, cast(unbase64(block) AS STRING))")
}

/// The report in a row of [`RESULT`], if it is one.
pub fn report() -> String {
    format!("if(bucket = {REPORT}, block, NULL)")
}

/// The statements that write the result from a notebook. Spark refuses a folder that has files, and
/// keeps them when it drops such a table.
pub fn save(output: &str) -> [String; 2] {
    let query = format!("SELECT {} AS value FROM {RESULT} WHERE bucket != {REPORT}", text());
    [
        format!("CREATE TABLE pathroll_result USING text LOCATION {} AS\n{query}", literal(output)),
        "DROP TABLE pathroll_result".to_owned(),
    ]
}

/// Text in quotes. Spark would replace `${name}` even there, and its shell cuts at semicolons.
pub fn literal(text: &str) -> String {
    let spell = |it: char| match it {
        '\'' | '\\' | '$' | ';' | ..' ' => format!(r"\u{:04x}", u32::from(it)),
        _ => it.to_string(),
    };
    format!("'{}'", text.chars().map(spell).collect::<String>())
}

/// A file on this machine, as one word with nothing to escape.
pub fn file_uri(path: &Path) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ENCODED))
}
