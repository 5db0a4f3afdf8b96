//! The laws that let any stage merge any states.

use super::*;
use crate::decimal::Decimal;

/// A column with one state for each list of numbers.
fn states(kind: &MeasureKind, lists: &[&[i64]]) -> Box<dyn StateColumn> {
    let parameter = if kind.argument == Argument::ParameterAndNumber { "0.5" } else { "" };
    let mut column = (kind.column)(parameter).unwrap();
    column.resize(lists.len());
    for (list, slot) in lists.iter().zip(0..) {
        let mut values = Values::default();
        for &number in *list {
            values.numbers.push(Some(Decimal::from(number)));
            values.texts.push(number.to_string().as_bytes());
        }
        column.add(&vec![slot; list.len()], &values, &mut Vec::new());
    }
    column
}

fn first_answer(mut column: Box<dyn StateColumn>) -> Cell {
    let mut cells = Vec::new();
    column.answers(1, &mut cells);
    cells.remove(0)
}

/// Enough numbers to turn each sketch on, with repeats.
fn numbers() -> Vec<i64> {
    (0..3000).map(|index| index * 7919 % 2003 - 500).collect()
}

#[test]
fn any_grouping_and_order_gives_the_answer_of_the_whole() {
    let all = numbers();
    for kind in MEASURES.iter().chain([&&top::TOP]) {
        let whole = first_answer(states(kind, &[&all]));
        for pairs in [[(0, 1), (0, 2), (0, 3)], [(3, 2), (1, 3), (0, 1)]] {
            let mut column = states(kind, &[&all[2900..], &[], &all[..5], &all[5..2900]]);
            column.merge_within(&pairs);
            assert_eq!(first_answer(column), whole, "{}", kind.flag);
        }
    }
}

#[test]
fn a_state_survives_its_line() {
    let all = numbers();
    for kind in MEASURES.iter().chain([&&top::TOP]) {
        for list in [&all[..0], &all[..3], &all] {
            let (mut column, mut line) = (states(kind, &[list]), Vec::new());
            let mut cells = CellWriter { line: &mut line, limit: usize::MAX, overflow: Vec::new() };
            column.encode(0, &mut cells);
            let mut decoded = states(kind, &[&[]]);
            assert!(decoded.decode(0, &line));
            assert_eq!(first_answer(decoded), first_answer(column), "{}", kind.flag);
        }
    }
}

#[test]
fn each_measure_has_its_own_letter() {
    let letters: std::collections::HashSet<_> =
        MEASURES.iter().chain([&&top::TOP]).map(|kind| kind.code).collect();
    assert_eq!(letters.len(), MEASURES.len() + 1);
}
