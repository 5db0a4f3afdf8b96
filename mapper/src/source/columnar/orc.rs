//! Reads ORC.

use std::io;

use bytes::Bytes;
use orc_rust::ArrowReaderBuilder;
use orc_rust::projection::ProjectionMask;
use orc_rust::reader::ChunkReader;
use orc_rust::stripe::StripeMetadata;
use pathroll_common::data_error;
use pathroll_common::error::Result;

use super::file::{Batches, ColumnarFile, batch_rows, unreadable};
use super::orc_types;
use super::schema::{Leaf, leaves};
use super::stored::{Rest, StoredFile};

pub struct OrcFile {
    file: StoredFile,
    stripes: Vec<StripeMetadata>,
    leaves: Vec<Leaf>,
}

impl OrcFile {
    /// Reads the footer.
    pub fn open(file: StoredFile) -> Result<Self> {
        let footer =
            orc_types::check(&file).and_then(|()| Ok(ArrowReaderBuilder::try_new(file.clone())?));
        let footer = footer.map_err(|cause| {
            data_error!("this ORC file has no sound footer, so it may be cut short: {cause}")
        })?;
        let stripes = footer.file_metadata().stripe_metadatas().to_vec();
        Ok(Self { file, stripes, leaves: leaves(footer.schema().fields()) })
    }
}

impl ColumnarFile for OrcFile {
    fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    fn groups(&self) -> Vec<u64> {
        self.stripes.iter().map(StripeMetadata::number_of_rows).collect()
    }

    fn read(&self, group: usize, columns: &[&Leaf]) -> Result<Batches> {
        let (stripe, footer) =
            (&self.stripes[group], ArrowReaderBuilder::try_new(self.file.clone()));
        let footer = footer.map_err(unreadable)?;
        // The library reads a struct whole, or not at all.
        let tops: Vec<_> = columns.iter().map(|leaf| &leaf.steps[0]).collect();
        let wanted = ProjectionMask::named_roots(footer.file_metadata().root_data_type(), &tops);
        let start = stripe.offset() as usize;
        let batches = footer
            .with_projection(wanted)
            .with_file_byte_range(start..start + 1)
            .with_batch_size(batch_rows(stripe.number_of_rows(), stripe.data_length()))
            .build();
        Ok(Box::new(batches.map(|rows| rows.map_err(unreadable))))
    }
}

impl ChunkReader for StoredFile {
    type T = Rest;

    fn len(&self) -> u64 {
        self.len
    }

    fn get_read(&self, start: u64) -> io::Result<Rest> {
        Ok(self.rest(start))
    }

    fn get_bytes(&self, start: u64, len: u64) -> io::Result<Bytes> {
        self.read(start, len)
    }
}
