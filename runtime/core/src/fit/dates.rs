//! Dates and times as people write them, rewritten to their format. Nothing that is missing is made up.

use crate::language::{self, Sense};
use crate::report::{ErrorKind, RepairKind};
use crate::schema::Format;

type Read<T> = Option<Result<T, ErrorKind>>;

fn date(text: &str) -> Read<String> {
    let text = text.to_lowercase();
    let only_fits = text.chars().all(|c| c.is_alphanumeric() || " ,./-".contains(c));
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| {
        !word.is_empty() && !language::is(word, Sense::InDate) && language::position(word, Sense::Weekday).is_none()
    });
    let month = match (words.next(), words.next()) {
        (Some(word), None) => Some(language::position(word, Sense::Month)? as u32 + 1),
        (None, _) => None,
        _ => return None,
    };
    let small = |part: &str| part.parse::<u32>().ok().filter(|_| part.len() <= 2);
    let (year, month, day) = match (month, numbers.as_slice()) {
        (Some(month), [day, year] | [year, day]) if year.len() == 4 => (*year, month, small(day)?),
        (None, [all]) if all.len() == 8 && (all.starts_with("19") || all.starts_with("20")) => {
            (&all[..4], small(&all[4..6])?, small(&all[6..])?)
        }
        (None, [year, month, day]) if year.len() == 4 => (*year, small(month)?, small(day)?),
        (None, [first, second, year]) if year.len() == 4 => match (small(first)?, small(second)?) {
            (first @ 1..=12, second @ 1..=12) if first != second => return Some(Err(ErrorKind::Ambiguous)),
            (first, second) => (*year, first.min(second), first.max(second)),
        },
        _ => return None,
    };
    only_fits.then(|| Ok(format!("{year}-{month:02}-{day:02}")))
}

/// A time as `hh:mm:ss`, and its offset, which may be empty. `is_iso` if it follows a date and a `T`.
fn time(text: &str, is_iso: bool) -> Option<(String, String)> {
    let text = text.trim().to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
    let (clock, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(text.len()));
    let half = ["am", "pm"].into_iter().position(|half| rest.trim_start().starts_with(half));
    let zone = rest.trim_start()[half.map_or(0, |_| 2)..].trim();
    let parts: Vec<&str> = clock.split(':').collect();
    let hour = match (parts[0].parse::<usize>().ok()?, half) {
        (hour @ 1..=12, Some(half)) => hour % 12 + 12 * half,
        (hour, None) if (2..=3).contains(&parts.len()) => hour,
        _ => return None,
    };
    let shift = zone.trim_start_matches("utc").trim_start_matches("gmt").replace(':', "");
    let offset = match (zone, shift.len()) {
        ("", _) => String::new(),
        ("z" | "utc" | "gmt", _) => "Z".to_owned(),
        // `09:00-10:30` is a range.
        _ if zone.starts_with('-') && parts.len() < 3 && !is_iso => return None,
        (_, 3 | 5) if shift.is_ascii() && shift.starts_with(['+', '-']) => {
            format!("{}:{:0>2}", &shift[..3], &shift[3..])
        }
        _ => return None,
    };
    Some((format!("{hour:02}:{}:{}", parts.get(1).unwrap_or(&"00"), parts.get(2).unwrap_or(&"00")), offset))
}

/// The date and the time of `text`, each as written.
fn halves(text: &str) -> Option<(&str, &str)> {
    let head = &text[..text.find(':')?];
    let day = head.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((
        day.strip_suffix(['T', 't']).filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit())).unwrap_or(day),
        &text[day.len()..],
    ))
}

/// `text` in `format`, with the repair that this takes. The result is still to be checked against the calendar.
pub(super) fn rewrite(text: &str, format: Format) -> Read<(String, RepairKind)> {
    let text = Some(text).filter(|text| text.len() < 80)?;
    let respelled = |text: String| (text, RepairKind::Date);
    match (format, halves(text)) {
        (Format::Date, None) => Some(date(text)?.map(respelled)),
        (Format::Date, Some((day, clock))) => {
            let (clock, offset) = time(clock, text[day.len()..].starts_with(['T', 't']))?;
            let is_midnight =
                clock.chars().all(|c| "0:.".contains(c)) && matches!(offset.as_str(), "" | "Z" | "+00:00");
            Some(date(day)?.map(|day| (day, if is_midnight { RepairKind::Date } else { RepairKind::Rounded })))
        }
        (Format::DateTime | Format::LocalDateTime, Some((day, clock))) => {
            let (clock, offset) = time(clock, text[day.len()..].starts_with(['T', 't']))?;
            Some(date(day)?.map(|day| respelled(format!("{day}T{clock}{offset}"))))
        }
        (Format::Time | Format::LocalTime, _) => {
            time(text, false).map(|(clock, offset)| Ok(respelled(clock + &offset)))
        }
        _ => None,
    }
}
