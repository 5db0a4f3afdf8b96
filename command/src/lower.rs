//! Gives each option its meaning: turns settings into a plan and a presentation.

use pathroll_common::error::Result;
use pathroll_common::escape::unescaped;
use pathroll_common::expression::{Expression, Let, Levels};
use pathroll_common::measure::{COUNT, COUNT_IF};
use pathroll_common::path::{PathOptions, PathRules};
use pathroll_common::pattern::{Regex, compile_regex};
use pathroll_common::plan::{
    ColumnName, DELIMITERS, Expectation, FieldOptions, Group, Header, Heading, MeasureSpec, Merge,
    Notation, PathColumn, Plan, Positions, Presentation, Quoting, Rank, RankedRows, Reading,
    Refinement, Rollup, Scan, Surplus, Totals, TreeFile, TupleFields,
};
use pathroll_common::time::Time;
use pathroll_common::{bail_usage, usage_error};

use crate::options::{self, JobKind, MEASURING};
use crate::refinement::refinement;
use crate::settings::{MEASURES_KEY, Settings};
use crate::task;

const MAX_MEASURES: usize = 256;
pub const MAX_LETS: usize = 64;
const MAX_FIELDS: usize = u16::MAX as usize;

pub fn plan(kind: JobKind, settings: &Settings) -> Result<Plan> {
    Ok(match kind {
        JobKind::Rollup => Plan::Rollup(rollup(settings)?),
        JobKind::Rank => Plan::Rank(rank(settings)?),
        JobKind::Expand => Plan::Expand(scan(settings, path_column(settings)?)?),
        JobKind::Merge => Plan::Merge(merge(kind, settings)?),
    })
}

fn rollup(settings: &Settings) -> Result<Rollup> {
    let mut measures = settings.measures()?;
    if measures.len() > MAX_MEASURES {
        bail_usage!("a job has at most {MAX_MEASURES} measures");
    } else if measures.is_empty() {
        measures.push(MeasureSpec::bare(&COUNT));
    }
    let inclusive = settings.is_on("inclusive");
    if inclusive && !measures.iter().any(MeasureSpec::is_sum) {
        bail_usage!("--inclusive says what a sum holds, so it needs --sum");
    }
    // Moving an amount takes a record of its own, which `--count` would count and this does not.
    for count in measures.iter_mut().filter(|it| inclusive && it.kind.code == COUNT.code) {
        *count = MeasureSpec { kind: &COUNT_IF, alias: Some(count.name()), ..count.clone() };
    }
    let mut scan = scan(settings, path_column(settings)?)?;
    add_hierarchy(settings, &mut scan)?;
    Ok(Rollup { scan, measures, inclusive })
}

/// `--levels` and `--tree` compute a column named `path`.
fn add_hierarchy(settings: &Settings, scan: &mut Scan) -> Result<()> {
    let list = |name| settings.has(name).then(|| settings.texts(name).join(","));
    match (list("levels"), settings.text("tree"), list("tree-columns")) {
        (None, None, None) => return Ok(()),
        (Some(text), None, None) if !settings.has("path") => {
            let levels: Levels =
                text.parse().map_err(|cause| usage_error!("--levels '{text}': {cause}"))?;
            let mut lets =
                vec![Let { name: ColumnName::path(), value: Expression::Levels(levels.clone()) }];
            if scan.reading.totals == Some(Totals::Skip) {
                let name = ColumnName::hidden("total");
                scan.filters.insert(0, format!("`{name}` = 0").parse().expect("a valid condition"));
                lets.insert(0, Let { name, value: Expression::IsTotal(levels.clone()) });
            }
            Let::insert(&mut scan.lets, &levels.columns, lets);
        }
        (Some(_), ..) => {
            bail_usage!("--levels makes the path, so it takes no --path, --tree or --tree-columns")
        }
        (None, Some(file), Some(text)) => {
            let columns = column_list(&text).ok().filter(|it| matches!(it.len(), 2 | 3));
            let Some(columns) = columns else {
                bail_usage!("--tree-columns '{text}': expected ID,PARENT or ID,PARENT,NAME")
            };
            let id = settings.one("path")?.unwrap_or(columns[0].clone());
            scan.tree = Some(TreeFile { file: file.into(), columns, id });
        }
        (None, ..) => {
            bail_usage!("--tree FILE and --tree-columns ID,PARENT[,NAME] need each other")
        }
    }
    scan.path = PathColumn::Named(ColumnName::path());
    Ok(())
}

fn column_list(text: &str) -> Result<Vec<ColumnName>, String> {
    text.split(',').map(str::parse).collect()
}

fn rank(settings: &Settings) -> Result<Rank> {
    let path = settings.one("group-by-parent")?.map_or(PathColumn::Absent, PathColumn::Named);
    let mut scan = scan(settings, path)?;
    if scan.path == PathColumn::Absent && scan.groups.is_empty() {
        scan.groups.push(Group { column: ColumnName::numbered(1), period: None });
    }
    let by = settings.one("by")?;
    let greedy = settings.number("tuple-fields", 1..=MAX_FIELDS)?.map(TupleFields::Greedy);
    let usual = settings.number("usual-tuple-fields", 1..=usize::MAX)?.map(TupleFields::Exactly);
    Ok(Rank {
        scan,
        rows: match settings.one("bag")? {
            Some(column) => RankedRows::Bag { column, by, fields: greedy.or(usual) },
            None => RankedRows::Records { by: by.unwrap_or(ColumnName::numbered(2)) },
        },
        ascending: settings.is_on("ascending"),
        top: settings.number("top", 1..=u32::MAX)?,
        values: settings.all_with("values", column_list)?.concat(),
    })
}

/// Adds up the lines of the job that the settings describe. Only what they spell out is expected
/// of the lines, so that a reducer needs no options.
pub fn merge(kind: JobKind, settings: &Settings) -> Result<Merge> {
    let has_measures = settings.has(MEASURES_KEY);
    let ascends = settings.has("ascending") && !settings.has("sort");
    let ranks = kind == JobKind::Rank
        || (!has_measures && (ascends || options::RANK.names().any(|name| settings.has(name))));
    let (schema, scan) = if ranks {
        rank(settings).map(|rank| (rank.schema(&[]), rank.scan))?
    } else {
        rollup(settings).map(|rollup| (rollup.schema(&[]), rollup.scan))?
    };
    let Expectation { kinds, arguments, keys, .. } = Expectation::of(&schema);
    let names_arguments = ascends || settings.has("by") || settings.has("values");
    let names_keys = scan.path != PathColumn::Absent || settings.has("group-by");
    let expected = Expectation {
        may_be_foreign: kind != JobKind::Merge,
        is_rank: kind == JobKind::Rank || (ranks && settings.has("top")),
        kinds: kinds.filter(|_| has_measures || settings.has("top")),
        // Only the mapper reads the files of look-ups and trees, whose rows are part of that digest.
        arguments: arguments
            .filter(|_| (has_measures || names_arguments) && !scan.has_unread_files()),
        keys: keys.filter(|digest| names_keys && !digest.is_empty()),
    };
    let derived = settings.all::<Let>("derive")?.into_iter().map(|it| it.name).collect();
    Ok(Merge {
        expected,
        groups: scan.groups,
        measures: settings.measures()?,
        derived,
        paths: scan.paths,
    })
}

fn path_column(settings: &Settings) -> Result<PathColumn> {
    let computed = settings
        .all::<Let>("let")?
        .into_iter()
        .map(|it| it.name)
        .find(|name| name.as_str() == "path");
    Ok(settings.one("path")?.or(computed).map_or(PathColumn::Inferred, PathColumn::Named))
}

fn scan(settings: &Settings, path: PathColumn) -> Result<Scan> {
    let assumption = |text: &str| {
        let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        Ok::<_, String>((name.parse()?, value.trim().to_owned()))
    };
    let scan = Scan {
        reading: reading(settings)?,
        lets: settings.all("let")?,
        expected: settings.all("expect")?,
        lookups: settings.texts("lookup").into_iter().map(Into::into).collect(),
        tree: None,
        now: now(settings)?,
        filters: settings.all("where")?,
        assumed: settings.all_with("assume", assumption)?,
        groups: settings.all("group-by")?,
        path,
        paths: paths(settings)?,
        directory_if: settings.one("directory-if")?,
    };
    let is_separator = |delimiter| scan.paths.written_separator() == [delimiter];
    if scan.lets.len() > MAX_LETS {
        bail_usage!("a job has at most {MAX_LETS} of --let");
    } else if scan.directory_if.is_some() && !scan.paths.options().parent {
        bail_usage!("--directory-if needs --parent");
    } else if scan.path != PathColumn::Absent
        && scan.reading.fields.delimiter.is_some_and(is_separator)
    {
        bail_usage!(
            "--delimiter and --separator are the same character; for lines that are whole paths give --delimiter none"
        );
    }
    Ok(scan)
}

fn reading(settings: &Settings) -> Result<Reading> {
    let some_text =
        |text: &str| if text.is_empty() { Err("expected some text") } else { Ok(text.to_owned()) };
    let null_ends = settings.is_on("null");
    let fields = FieldOptions {
        delimiter: settings.one_with("delimiter", delimiter)?,
        quoting: settings
            .word("quoting")?
            .or(null_ends.then_some(Quoting::None))
            .unwrap_or_default(),
        null_ends,
        trusts_quotes: settings.has("quoting"),
        one_line: settings.is_on("one-line"),
        comment: settings.one_with("comment", some_text)?,
        count: settings.number("fields", 1..=MAX_FIELDS)?,
        surplus: match (settings.is_on("ignore-rest"), settings.is_on("greedy-path")) {
            (true, _) => Surplus::Ignored,
            (false, true) => Surplus::InPath,
            (false, false) => Surplus::Refused,
        },
    };
    let line = |text: String| unescaped(text.as_bytes());
    let mut heading = Heading {
        has_header: settings.choice("header", "no-header"),
        header_line: settings.text("header-line").map(line),
        columns: None,
        titles: settings.texts("title").into_iter().map(line).collect(),
    };
    if settings.has("columns") {
        heading.name_columns(&settings.texts("columns").join(","));
    }
    let notation = Notation {
        decimal: settings.word("decimal")?,
        currencies: settings.all_with("currency", currency)?,
        date_format: settings.text("date-format"),
    };
    let regex = settings.one_with("regex", line_pattern)?;
    let idle = ["null", "input-format", "header"].into_iter().find(|name| settings.has(name));
    if let Some(name) = idle.filter(|_| regex.is_some()) {
        bail_usage!(
            "--regex reads lines of text, so it takes no --{name}; skip lines with --title or --comment"
        );
    }
    Ok(Reading {
        regex,
        format: settings.word("input-format")?,
        fields,
        heading,
        notation,
        skip_bad: settings.is_on("skip-bad"),
        totals: settings.word("totals")?,
        manifest: settings.is_on("manifest"),
        pinned: settings.is_on("pinned"),
    })
}

/// Logs hold any bytes, so a class matches one byte.
fn line_pattern(text: &str) -> Result<Regex, String> {
    let regex = compile_regex(text, false)?;
    let has_names = regex.capture_names().flatten().next().is_some();
    has_names.then_some(regex).ok_or(r"expected a named group, such as (?<path>\S+)".to_owned())
}

fn paths(settings: &Settings) -> Result<PathRules> {
    let levels = |name| settings.number(name, 0..=u32::MAX as usize);
    PathRules::new(PathOptions {
        separator: settings.text("separator"),
        reverse: settings.is_on("reverse"),
        max_depth: levels("max-depth")?,
        min_depth: levels("min-depth")?,
        under: settings.texts("under"),
        strip: levels("strip")?,
        parent: settings.is_on("parent"),
        keep_empty: settings.is_on("keep-empty") || settings.has("levels"),
        rooted: settings.has("levels") || settings.has("tree"),
        url: settings.is_on("url"),
        request_line: settings.is_on("request-line"),
        decode: settings.word("decode")?,
        lowercase: settings.is_on("lowercase"),
        escaped: settings.is_on("escaped"),
        rewrites: settings.pairs("rewrite"),
        trim: settings.is_on("trim"),
        fold_ids: settings.is_on("fold-ids"),
        include: settings.texts("include"),
        exclude: settings.texts("exclude"),
        stop_at: settings.text("stop-at"),
    })
}

/// How the result is written, as far as the options say. The programs add their own defaults.
pub fn presentation(kind: JobKind, settings: &Settings) -> Result<Presentation> {
    let positions = Positions {
        prefix: settings.text("key-prefix").unwrap_or_default(),
        first: settings.number("first-position", 0..=u32::MAX)?.unwrap_or(0),
        pad: settings.number("pad", 0..=20)?.unwrap_or(0),
        family: settings.text("family"),
    };
    Ok(Presentation {
        format: settings.text("format"),
        header: match settings.choice("output-header", "no-output-header") {
            Some(true) => Header::Always,
            Some(false) => Header::Never,
            None => Header::default(),
        },
        partial: settings.is_on("partial"),
        refinement: if MEASURING.contains(&kind) {
            refinement(settings)?
        } else {
            Refinement::default()
        },
        positions,
        job: Some(settings.to_string()),
        ..Presentation::default()
    })
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    let named = DELIMITERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    match (named, &unescaped(text.as_bytes())[..]) {
        (Some(&(_, byte)), _) => Ok(byte),
        (None, &[byte]) if byte.is_ascii() && !b"\"\r".contains(&byte) => Ok(byte),
        _ => Err(
            "expected one ASCII character other than a quote, or tab, comma, semicolon, pipe, space or none",
        ),
    }
}

pub fn now(settings: &Settings) -> Result<Option<Time>> {
    Ok(settings.one_with("now", time)?.or_else(task::now))
}

fn time(text: &str) -> Result<Time, &'static str> {
    Time::parse(text.trim().as_bytes(), None)
        .ok_or("expected a time such as 2024-01-31 or 2024-01-31T14:00Z")
}

fn currency(text: &str) -> Result<(Option<ColumnName>, Vec<u8>), String> {
    let (column, sign) =
        text.rsplit_once(':').map_or((None, text), |(column, sign)| (Some(column), sign));
    Ok((column.map(str::parse).transpose()?, unescaped(sign.as_bytes())))
}

/// `64M`, `64MB` and `64MiB` are all the same amount of memory.
pub fn memory(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok();
    let bytes = bytes.and_then(|bytes| usize::try_from(bytes).ok());
    bytes.filter(|&bytes| bytes >= 1024).ok_or("expected a number with K, M or G, such as 64M")
}
