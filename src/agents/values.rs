//! Values that many clients write alike.

use jiff::Timestamp;

use crate::formats::Json;
use crate::formats::sqlite::TableRow;

/// The text between `<tag>` and `</tag>`, with which clients frame what they tell the model.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>")).map_or(rest, |(inside, _)| inside))
}

/// The number that follows the last `label` in `text`.
pub fn number_after(text: &str, label: &str) -> Option<i32> {
    let (_, rest) = text.rsplit_once(label)?;
    rest.split(|c: char| c != '-' && !c.is_ascii_digit()).next()?.parse().ok()
}

/// Content that is either a string or a list of blocks with a `text` each.
pub fn text_of(content: Json) -> String {
    content
        .string()
        .unwrap_or_else(|| content.items().filter_map(|block| block.get("text").text()).collect::<Vec<_>>().join("\n"))
}

/// A time that is written out, or counted in milliseconds.
pub fn time_in(value: Json) -> Option<Timestamp> {
    value.time().or_else(|| value.epoch_milliseconds())
}

/// A time that a column counts in milliseconds.
pub fn time_in_column(row: &TableRow, column: &str) -> Option<Timestamp> {
    Timestamp::from_millisecond(row.text(column)?.parse().ok()?).ok()
}
