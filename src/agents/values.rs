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
    as_exit_code(rest.split(|c: char| c != '-' && !c.is_ascii_digit()).next()?.parse().ok()?)
}

/// On Windows, some clients give the code of a crash without its sign.
pub fn as_exit_code(number: i64) -> Option<i32> {
    i32::try_from(number).or_else(|_| u32::try_from(number).map(u32::cast_signed)).ok()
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
