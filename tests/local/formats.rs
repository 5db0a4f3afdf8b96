//! The same records in every format give the same rows, and no damage to a file makes a program crash.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, Decimal128Array, Float64Array, Int64Array, RecordBatch, StringArray,
    StructArray,
};
use arrow_schema::Field;
use bigdecimal::{BigDecimal, ToPrimitive};
use bstr::{BString, ByteSlice};
use fastrand::Rng;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use pathroll_tests::random::{self, for_seeds, pick};
use pathroll_tests::reference::{Job, MEASURES, Record};
use pathroll_tests::{Scratch, local};
use serde_json::Value;

use crate::assert_rows;

const NAMES: [&str; 5] = ["group", "path", "amount", "factor", "text"];

/// The places of every amount, as a column of decimals has one scale.
const SCALE: i8 = 3;

/// Records that every format can hold: their texts are UTF-8, and their factors are short floats.
fn records(rng: &mut Rng, count: usize, separator: &str) -> Vec<Record> {
    let mut records = random::records(rng, count, separator);
    for Record { group, path, amount, factor, text } in &mut records {
        [group, path, text].into_iter().for_each(|it| *it = it.to_str_lossy().as_ref().into());
        let units =
            pick(rng, &[1, 1, i128::from(u32::MAX)]) * i128::from(rng.i64(..) >> rng.u8(..64));
        *amount = amount.take().map(|_| BigDecimal::new(units.into(), SCALE.into()));
        *factor = factor.take().map(|factor| factor.to_f64().unwrap().to_string().parse().unwrap());
    }
    records
}

/// A way to store records. Those of one job agree in this, and differ in all else.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Parquet,
    Orc,
    Jsonl,
}

/// The records as named columns. Only Parquet's writer has decimals, so ORC gets those as text.
fn columns(rng: &mut Rng, records: &[Record], format: Format) -> Vec<(&'static str, ArrayRef)> {
    let mut texts = |field: fn(&Record) -> &BString| -> ArrayRef {
        // An empty text and a null are both missing.
        let texts = records.iter().map(|it| Some(field(it).to_str().unwrap()));
        let nulls = rng.bool();
        let texts = texts.map(|text| text.filter(|text| !(nulls && text.is_empty())));
        match rng.bool() {
            true => Arc::new(texts.collect::<StringArray>()),
            false => Arc::new(texts.map(|text| text.map(str::as_bytes)).collect::<BinaryArray>()),
        }
    };
    let amounts = records.iter().map(|record| record.amount.as_ref());
    let amounts: ArrayRef = if format == Format::Parquet {
        let units = amounts.map(|it| it?.as_bigint_and_scale().0.to_i128());
        Arc::new(units.collect::<Decimal128Array>().with_precision_and_scale(38, SCALE).unwrap())
    } else {
        Arc::new(amounts.map(|it| it.map(BigDecimal::to_plain_string)).collect::<StringArray>())
    };
    let factors = records.iter().map(|record| record.factor.as_ref());
    let factors: ArrayRef = match factors.clone().flatten().all(BigDecimal::is_integer) {
        true => Arc::new(factors.map(|it| it?.to_i64()).collect::<Int64Array>()),
        false => Arc::new(factors.map(|it| it?.to_string().parse().ok()).collect::<Float64Array>()),
    };
    let arrays =
        [texts(|it| &it.group), texts(|it| &it.path), amounts, factors, texts(|it| &it.text)];
    NAMES.into_iter().zip(arrays).collect()
}

fn parquet(rng: &mut Rng, rows: &RecordBatch) -> Vec<u8> {
    let codecs = [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
    ];
    let properties = WriterProperties::builder()
        .set_compression(pick(rng, &codecs))
        .set_dictionary_enabled(rng.bool())
        .set_dictionary_page_size_limit(pick(rng, &[200, 1 << 20]))
        .set_writer_version(pick(rng, &[WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]))
        .set_max_row_group_row_count(Some(pick(rng, &[7, 100, 1 << 20])))
        .set_write_batch_size(50)
        .set_data_page_row_count_limit(pick(rng, &[50, 20_000]));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties.build())).unwrap();
    writer.write(rows).unwrap();
    writer.into_inner().unwrap()
}

fn orc(rng: &mut Rng, rows: &RecordBatch) -> Vec<u8> {
    let mut bytes = Vec::new();
    let builder = orc_rust::ArrowWriterBuilder::new(&mut bytes, rows.schema()).with_batch_size(40);
    let mut writer = builder.with_stripe_byte_size(pick(rng, &[500, 1 << 26])).try_build().unwrap();
    writer.write(rows).unwrap();
    writer.close().unwrap();
    bytes
}

/// The first line has all keys, in order. In the others they are shuffled, absent or among others.
fn json_lines(rng: &mut Rng, records: &[Record]) -> Vec<u8> {
    let (space, end) = (pick(rng, &["", " "]), pick(rng, &["\n", "\r\n", "\n\n"]));
    let line = |(index, Record { group, path, amount, factor, text }): (usize, &Record)| {
        let string = |text: &BString| Value::from(text.to_str().unwrap()).to_string();
        let number = |it: &Option<BigDecimal>| {
            it.as_ref().map_or("null".into(), BigDecimal::to_plain_string)
        };
        let values = [string(group), string(path), number(amount), number(factor), string(text)];
        let mut members: Vec<_> = NAMES.into_iter().zip(values).collect();
        if index > 0 {
            members.retain(|(_, value)| !["null", "\"\""].contains(&value.as_str()) || rng.bool());
            members.extend(rng.bool().then(|| ("other", r#"{"path":[1,{"a":"}\""}]}"#.to_owned())));
            rng.shuffle(&mut members);
        }
        let members = members.iter().map(|(key, value)| format!("\"{key}\":{space}{value}"));
        format!("{{{}}}{end}", members.collect::<Vec<_>>().join(&format!(",{space}")))
    };
    records.iter().enumerate().map(line).collect::<String>().into()
}

/// One file. Only the first of a job has to have its columns in order.
fn write(rng: &mut Rng, records: &[Record], format: Format, is_first: bool) -> Vec<u8> {
    let mut columns = columns(rng, records, format);
    if !is_first {
        rng.shuffle(&mut columns);
    }
    if format == Format::Parquet && rng.bool() {
        let inner = Arc::new(Field::new("path", columns[0].1.data_type().clone(), true));
        columns.push(("other", Arc::new(StructArray::from(vec![(inner, columns[0].1.clone())]))));
    }
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    let rows = RecordBatch::try_from_iter_with_nullable(nullable).unwrap();
    match format {
        Format::Parquet => parquet(rng, &rows),
        Format::Orc => orc(rng, &rows),
        Format::Jsonl => json_lines(rng, records),
    }
}

#[test]
fn every_format_gives_the_reference_rows() {
    let scratch = Scratch::default();
    for_seeds(100, |rng| {
        let (mut job, count) = (random::job(rng), pick(rng, &[1, 30, 128, 128, 12_000]));
        job.measures.retain(|measure| count <= 128 || measure[0] != "--quantile");
        job.measures.push(MEASURES[0]);
        let different = count.min(pick(rng, &[200, count]));
        let mut records = records(rng, different, job.separator);
        // Paths that come again and again are known by their place in a dictionary.
        records = records.into_iter().cycle().take(count).collect();
        let expected = job.rollup(&records);
        for format in [Format::Parquet, Format::Orc, Format::Jsonl] {
            let mut options = job.options();
            options.push(format!("--threads={}", pick(rng, &[1, 2, 5])));
            options.push(format!("--memory={}", pick(rng, &["100K", "64M"])));
            for (index, part) in records.chunks(rng.usize(count.div_ceil(3)..=count)).enumerate() {
                scratch.write(&index.to_string(), write(rng, part, format, index == 0));
                options.push(scratch.path(&index.to_string()).display().to_string());
            }
            assert_rows(
                &local(&options, b"").ok(),
                &expected,
                &[&options[..], &[format!("{format:?}")]].concat(),
            );
        }
    });
}

/// These formats have no checksum that we could rely on, so a changed byte may also go unnoticed.
#[test]
fn damage_gives_an_error_that_names_the_file_and_never_a_crash() {
    let scratch = Scratch::default();
    let job = Job { measures: vec![MEASURES[2], MEASURES[9]], separator: "/", ..Job::default() };
    let options = [job.options(), vec![scratch.path("damaged").display().to_string()]].concat();
    for_seeds(60, |rng| {
        let (records, format) = (records(rng, 60, "/"), pick(rng, &[Format::Parquet, Format::Orc]));
        let whole = write(rng, &records, format, true);
        scratch.write("damaged", &whole[..rng.usize(20..whole.len())]);
        let cut = local(&options, b"");
        assert!(matches!(cut.code, Some(1 | 2)) && cut.err.contains_str("damaged"), "{cut:#?}");
        for _ in 0..12 {
            let mut damaged = whole.clone();
            for _ in 0..rng.usize(1..4) {
                let byte = rng.u8(..);
                damaged[rng.usize(20..whole.len())] = pick(rng, &[0, 0xff, byte, byte]);
            }
            scratch.write("damaged", damaged);
            let run = local(&options, b"");
            let is_orderly = matches!(run.code, Some(1 | 2)) && run.err.starts_with(b"pathroll: ");
            assert!(
                run.code == Some(0) || (is_orderly && run.err.contains_str("damaged")),
                "{run:#?}"
            );
        }
    });
}

/// Another thread meets the fault in a later group long before the first group is read that far.
#[test]
fn the_earliest_bad_row_is_named_whichever_thread_meets_one_first() {
    const GROUP: usize = 200_000;
    let amounts = (1..=3 * GROUP).map(|row| if row < GROUP { "1" } else { "many" });
    let rows = RecordBatch::try_from_iter([
        ("path", Arc::new(StringArray::from(vec!["/a"; 3 * GROUP])) as ArrayRef),
        ("amount", Arc::new(StringArray::from_iter_values(amounts))),
    ])
    .unwrap();
    let settings = WriterProperties::builder().set_max_row_group_row_count(Some(GROUP)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(settings)).unwrap();
    writer.write(&rows).unwrap();
    let scratch = Scratch::default();
    scratch.write("in.parquet", writer.into_inner().unwrap());
    scratch.sh("pathroll --sum amount --threads 3 in.parquet").fails(1, &format!("row {GROUP}:"));
}
