//! Each text with its one spelling, which shows how it was parsed.

use super::{Condition, Let};

#[test]
fn a_value_ends_where_the_next_comparison_starts() {
    for (text, expected) in [
        ("dept = Research and Development", "dept='Research and Development'"),
        ("dept = R and D AND size > 5 or n == 1", "(dept='R and D'&&size>5||n=1)"),
        ("profit and loss<1&&cs(Host)!=a (b)", "profit and loss<1&&cs(host)!='a (b)'"),
        (
            "not (a = 1 || b = x) and c not in (x y, '1')",
            "not((a=1||b='x'))&&not((c='x y'||c='1'))",
        ),
        (r"(path ~ ^(a|b)\)$) or path ~ a||b", r"(path~'^(a|b)\)$'||path~'a||b')"),
        ("name = 'O'Brien' and x = 'a && b'", "name='O'Brien'&&x='a && b'"),
        ("amount in (eur) > 1.5KB", "amount in (eur)>1500"),
        ("a > 128M && b = 128M && not = `x-y`", "a>134217728&&b='128M'&&not=`x-y`"),
        ("atime < now - 2d", "atime<now-172800"),
    ] {
        assert_eq!(text.parse::<Condition>().unwrap().to_string(), expected);
    }
}

#[test]
fn products_bind_before_sums() {
    let definition: Let =
        "x = 1 - a * -`b c` / 2KiB - if(t ~ a{1,2}, week(t), null)".parse().unwrap();
    assert_eq!(
        definition.value.to_string(),
        "((1-((`a`*(0-`b c`))/2048))-if(t~'a{1,2}',week(`t`),null))"
    );
}

#[test]
fn size_and_nesting_are_limited() {
    for text in ["(".repeat(99) + "a=1", "not ".repeat(99) + "a=1", "a=1 or ".repeat(9999) + "a=1"]
    {
        assert!(text.parse::<Condition>().unwrap_err().contains("limit"));
    }
    for text in ["(".repeat(99) + "1", "-".repeat(99) + "1", "1+".repeat(99) + "1"] {
        assert!(format!("x = {text}").parse::<Let>().unwrap_err().contains("limit"));
    }
}
