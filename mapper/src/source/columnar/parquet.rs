//! Reads Parquet.

use std::io::{BufRead, BufReader};
use std::sync::{Arc, OnceLock};

use arrow_schema::{DataType, Field, FieldRef, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::ConvertedType::{ENUM, JSON, UTF8};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescriptor, Type as Column, TypePtr};
use pathroll_common::error::Result;
use pathroll_common::{bail_data, data_error};

use super::file::{Batches, ColumnarFile, batch_rows, unreadable};
use super::schema::{Leaf, leaves};
use super::stored::{Rest, StoredFile};

pub struct ParquetFile {
    pages: Pages,
    footer: ArrowReaderMetadata,
    leaves: Vec<Leaf>,
}

impl ParquetFile {
    /// Reads the footer. No page may later inflate to more than `max_page` bytes.
    pub fn open(file: StoredFile, max_page: u64) -> Result<Self> {
        match &file.tail(4).map_err(unreadable)?[..] {
            b"PAR1" => {}
            b"PARE" => bail_data!("this Parquet file is encrypted; decrypt it first"),
            _ => bail_data!(
                "this Parquet file has no footer: it is cut short, or still being written"
            ),
        }
        // The types that its writer had in memory, such as dictionaries, make no difference to us.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let unchecked = Pages { file: file.clone(), max_page: u64::MAX, refused: Arc::default() };
        let plain = ParquetMetaDataReader::new()
            .parse_and_finish(&unchecked)
            .and_then(with_bytes_for_strings)
            .and_then(|footer| ArrowReaderMetadata::try_new(footer.into(), options.clone()))
            .map_err(unreadable)?;
        let fields = plain.schema().fields().iter();
        let fields = fields.map(|field| as_wanted(field, &[], plain.parquet_schema()));
        let options = options.with_schema(Schema::new(fields.collect::<Vec<_>>()).into());
        let footer =
            ArrowReaderMetadata::try_new(plain.metadata().clone(), options).map_err(unreadable)?;
        Ok(Self {
            pages: Pages { file, max_page, refused: Arc::default() },
            leaves: leaves(footer.schema().fields()),
            footer,
        })
    }
}

/// A footer in which no column claims to be UTF-8. The library would check that, and Spark and Hive
/// write any bytes into strings.
fn with_bytes_for_strings(footer: ParquetMetaData) -> Result<ParquetMetaData, ParquetError> {
    fn plain(column: &TypePtr) -> Result<TypePtr, ParquetError> {
        let about = column.get_basic_info();
        let is_string = matches!(about.converted_type(), UTF8 | JSON | ENUM);
        let rebuilt = if column.is_group() {
            let fields = column.get_fields().iter().map(plain).collect::<Result<_, _>>()?;
            let group = Column::group_type_builder(about.name())
                .with_converted_type(about.converted_type())
                .with_logical_type(about.logical_type_ref().cloned())
                .with_fields(fields);
            if about.has_repetition() { group.with_repetition(about.repetition()) } else { group }
                .build()
        } else if is_string {
            let bytes = Column::primitive_type_builder(about.name(), Type::BYTE_ARRAY);
            bytes.with_repetition(about.repetition()).build()
        } else {
            return Ok(column.clone());
        };
        rebuilt.map(Arc::new)
    }
    let about = footer.file_metadata();
    let schema = SchemaDescriptor::new(plain(&about.schema_descr().root_schema_ptr())?);
    let notes = about.key_value_metadata().cloned();
    let about =
        FileMetaData::new(about.version(), about.num_rows(), None, notes, schema.into(), None);
    Ok(ParquetMetaData::new(about, footer.into_builder().take_row_groups()))
}

/// A field with the type that we want it in. Views spare the copy of each string; and the old form
/// of time that Spark and Hive write would overflow as nanoseconds, after the year 2262.
fn as_wanted(field: &Field, above: &[String], stored: &SchemaDescriptor) -> FieldRef {
    let steps = [above, std::slice::from_ref(field.name())].concat();
    let is_int96 = || {
        let mut columns = stored.columns().iter();
        columns.any(|it| it.physical_type() == Type::INT96 && it.path().parts() == steps)
    };
    let data_type = match field.data_type() {
        DataType::Binary => DataType::BinaryView,
        DataType::Timestamp(..) if is_int96() => DataType::Timestamp(TimeUnit::Microsecond, None),
        DataType::Struct(inner) => {
            DataType::Struct(inner.iter().map(|field| as_wanted(field, &steps, stored)).collect())
        }
        other => other.clone(),
    };
    Arc::new(field.clone().with_data_type(data_type))
}

impl ColumnarFile for ParquetFile {
    fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    fn groups(&self) -> Vec<u64> {
        self.footer.metadata().row_groups().iter().map(|group| group.num_rows() as u64).collect()
    }

    fn note(&self, key: &str) -> Option<String> {
        let notes = self.footer.metadata().file_metadata().key_value_metadata()?;
        notes.iter().find(|note| note.key == key)?.value.clone()
    }

    fn read(&self, group: usize, columns: &[&Leaf]) -> Result<Batches> {
        let (stored, about) =
            (self.footer.parquet_schema(), self.footer.metadata().row_group(group));
        let is_wanted = |&index: &usize| {
            columns.iter().any(|leaf| stored.column(index).path().parts().starts_with(&leaf.steps))
        };
        let wanted: Vec<_> = (0..stored.num_columns()).filter(is_wanted).collect();
        let sizes = wanted.iter().map(|&index| about.column(index).uncompressed_size() as u64);
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.pages.clone(),
            self.footer.clone(),
        )
        .with_row_groups(vec![group])
        .with_batch_size(batch_rows(about.num_rows() as u64, sizes.fold(0, u64::saturating_add)))
        .with_projection(ProjectionMask::leaves(stored, wanted))
        .build();
        let refused = self.pages.refused.clone();
        let explain = move |cause| match refused.get().map(|size| size.div_ceil(1 << 20)) {
            Some(size) => {
                data_error!("a page inflates to {size} MiB; raise --memory, or lower --threads")
            }
            None => unreadable(cause),
        };
        Ok(Box::new(batches.map_err(unreadable)?.map(move |rows| rows.map_err(&explain))))
    }
}

/// A file as the library reads it, with a limit on its pages, which the library has not.
#[derive(Clone)]
struct Pages {
    file: StoredFile,
    max_page: u64,
    /// The size of a page that was too large. The library passes our errors on only as text.
    refused: Arc<OnceLock<u64>>,
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.file.len
    }
}

impl ChunkReader for Pages {
    type T = BufReader<Rest>;

    /// Once the footer is read, the library asks for this only at the header of a page.
    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        let mut header = BufReader::with_capacity(1 << 10, self.file.rest(start));
        match inflated_size(header.fill_buf()?) {
            Some(size) if size > self.max_page => {
                Err(ParquetError::General(self.refused.get_or_init(|| size).to_string()))
            }
            _ => Ok(header),
        }
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        Ok(self.file.read(start, len as u64)?)
    }
}

/// The size that a page's header claims. In Thrift's compact form, that is its second number: twice
/// the size, seven bits to a byte.
fn inflated_size(header: &[u8]) -> Option<u64> {
    const NEXT_NUMBER: u8 = 0x15;
    let [NEXT_NUMBER, _page_type, NEXT_NUMBER, digits @ ..] = header else { return None };
    let last = digits.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    Some(digits[..=last].iter().rev().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f)) / 2)
}
