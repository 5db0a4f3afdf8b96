//! Checks the types in an ORC file's footer before the library reads them. It follows them by
//! recursion, so one damaged byte that makes a type hold itself would overflow the stack.

use std::error::Error;
use std::io::Read;

use bytes::Bytes;
use orc_rust::compression::{Compression, Decompressor};
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::{CompressionKind, Footer, PostScript, Type};
use orc_rust::reader::metadata::read_metadata;
use prost::Message;

use super::stored::StoredFile;

const MAX_DEPTH: usize = 200;
const MAX_FOOTER: u64 = 256 << 20;

/// Fails unless the file has a footer whose types make a tree.
pub fn check(file: &StoredFile) -> Result<(), Box<dyn Error>> {
    let Footer { types, .. } = read_footer(file)?;
    let mut depths = vec![0; types.len()];
    for (parent, Type { subtypes, .. }) in types.iter().enumerate() {
        for child in subtypes.iter().map(|&child| child as usize) {
            if child <= parent || depths.get(child) != Some(&0) || depths[parent] == MAX_DEPTH {
                return Err(format!("its types make no tree of up to {MAX_DEPTH} levels").into());
            }
            depths[child] = depths[parent] + 1;
        }
    }
    Ok(())
}

/// A file ends with its footer, its postscript, and a byte that is the length of that.
fn read_footer(file: &StoredFile) -> Result<Footer, Box<dyn Error>> {
    let tail = file.tail(1 + u64::from(u8::MAX))?;
    let (&len, rest) = tail.split_last().ok_or("it is empty")?;
    let script = PostScript::decode(&rest[rest.len().saturating_sub(len.into())..])?;
    let end = file.len.saturating_sub(1 + u64::from(len));
    let stored = file.read(end.saturating_sub(script.footer_length()), script.footer_length())?;
    if script.compression_block_size() > MAX_FOOTER {
        return Err("its blocks are impossibly large".into());
    }
    let mut footer = Vec::new();
    let decompressor = Decompressor::new(stored, compression(script)?, Vec::new());
    decompressor.take(MAX_FOOTER).read_to_end(&mut footer)?;
    Ok(Footer::decode(&footer[..])?)
}

/// The library makes a [`Compression`] only for a file that it reads. So it is given one that has
/// the same postscript, and no columns.
fn compression(script: PostScript) -> Result<Option<Compression>, Box<dyn Error>> {
    if script.compression() == CompressionKind::None {
        return Ok(None);
    }
    let root = Type { kind: Some(Kind::Struct.into()), ..Type::default() };
    let footer = Footer { types: vec![root], ..Footer::default() }.encode_to_vec();
    // The header of a block that is stored as it is.
    let block = [&[2 * footer.len() as u8 + 1, 0, 0], &footer[..]].concat();
    let (footer_length, metadata_length) = (Some(block.len() as u64), Some(0));
    let script = PostScript { footer_length, metadata_length, ..script }.encode_to_vec();
    let mut file = Bytes::from([&block[..], &script, &[script.len() as u8]].concat());
    Ok(read_metadata(&mut file)?.compression())
}
