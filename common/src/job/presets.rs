//! Job files for known formats, built in.

macro_rules! presets {
    ($($name:literal),*) => {
        pub const NAMES: [&str; [$($name),*].len()] = [$($name),*];
        const TEXTS: [&str; NAMES.len()] = [$(include_str!(concat!("../../presets/", $name, ".toml"))),*];
    };
}

presets!("hdfs-oiv", "s3-inventory", "access-log", "cloudfront", "folded", "result", "pig-bag");

pub fn text(name: &str) -> Option<&'static str> {
    NAMES.iter().position(|known| *known == name).map(|index| TEXTS[index])
}
