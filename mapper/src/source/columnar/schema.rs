//! The columns of a file as a flat list, in which a field `b` of a struct `a` is `a.b`.

use arrow_schema::{DataType, Fields};

/// One column.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// In lower case.
    pub name: Vec<u8>,
    /// The names of the structs that hold it and its own, as the file spells them.
    pub steps: Vec<String>,
    pub data_type: DataType,
}

/// All columns but structs, in order.
pub fn leaves(fields: &Fields) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    add_leaves(fields, &[], &mut leaves);
    leaves
}

fn add_leaves(fields: &Fields, above: &[String], leaves: &mut Vec<Leaf>) {
    for field in fields {
        let steps = [above, std::slice::from_ref(field.name())].concat();
        match field.data_type() {
            DataType::Struct(inner) => add_leaves(inner, &steps, leaves),
            data_type => {
                let name = steps.join(".").to_lowercase().into_bytes();
                leaves.push(Leaf { name, steps, data_type: data_type.clone() });
            }
        }
    }
}

/// What the values of a type are. The files of a job have to agree in this, and in no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// The type that has only nulls, which agrees with any other.
    Nothing,
    Text,
    Numbers,
    Booleans,
    Times,
    #[strum(to_string = "lists of text")]
    Lists,
}

impl Class {
    /// The class of a type, if we can read that.
    pub fn of(data_type: &DataType) -> Option<Self> {
        use DataType::*;
        Some(match data_type {
            Null => Self::Nothing,
            Utf8 | Binary | BinaryView | FixedSizeBinary(_) => Self::Text,
            Float32 | Float64 | Decimal128(..) | Decimal256(..) => Self::Numbers,
            _ if data_type.is_integer() => Self::Numbers,
            Boolean => Self::Booleans,
            Date32 | Timestamp(..) => Self::Times,
            List(item) if matches!(Self::of(item.data_type())?, Self::Text | Self::Nothing) => {
                Self::Lists
            }
            _ => return None,
        })
    }

    pub fn agrees_with(self, other: Self) -> bool {
        self == other || self == Self::Nothing || other == Self::Nothing
    }
}
