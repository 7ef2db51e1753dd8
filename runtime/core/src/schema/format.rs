//! The values of `format` that are enforced. Any other is an annotation, as JSON Schema has it.

use std::net::{Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Date,
    DateTime,
    LocalDateTime,
    Time,
    LocalTime,
    Duration,
    Email,
    Hostname,
    Ipv4,
    Ipv6,
    Uri,
    Uuid,
    ZonedDateTime,
}

/// Each format with its name in a schema and its wording in prompts and errors.
const FORMATS: &[(Format, &str, &str)] = &[
    (Format::Date, "date", "a date as YYYY-MM-DD"),
    (Format::DateTime, "date-time", "a date and time with its offset, as YYYY-MM-DDThh:mm:ssZ"),
    (Format::LocalDateTime, "partial-date-time", "a date and time as YYYY-MM-DDThh:mm:ss"),
    (Format::Time, "time", "a time with its offset, as hh:mm:ssZ"),
    (Format::LocalTime, "partial-time", "a time as hh:mm:ss"),
    (Format::Duration, "duration", "an ISO 8601 duration"),
    (Format::Email, "email", "an email address"),
    (Format::Hostname, "hostname", "a host name"),
    (Format::Ipv4, "ipv4", "an IPv4 address"),
    (Format::Ipv6, "ipv6", "an IPv6 address"),
    (Format::Uri, "uri", "an absolute URL"),
    (Format::Uuid, "uuid", "a UUID"),
    (Format::ZonedDateTime, "zoned-date-time", "a date and time with its zone, as YYYY-MM-DDThh:mm:ss[Europe/Paris]"),
];

impl Format {
    pub fn named(name: &str) -> Option<Format> {
        FORMATS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    pub const fn wording(self) -> &'static str {
        FORMATS[self as usize].2
    }

    pub fn allows(self, text: &str) -> bool {
        match self {
            Format::Date => is_date(text),
            Format::DateTime => {
                text.split_once(['T', 't']).is_some_and(|(date, time)| is_date(date) && Format::Time.allows(time))
            }
            Format::LocalDateTime => text.split_once('T').is_some_and(|(date, time)| is_date(date) && is_time(time)),
            Format::Time => {
                text.rfind(['Z', 'z', '+', '-']).is_some_and(|at| is_time(&text[..at]) && is_offset(&text[at..]))
            }
            Format::LocalTime => is_time(text),
            Format::Duration => is_duration(text),
            Format::Email => text.rsplit_once('@').is_some_and(|(local, host)| {
                let atom = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c);
                local.len() <= 64
                    && local.split('.').all(|part| !part.is_empty() && part.chars().all(atom))
                    && Format::Hostname.allows(host)
            }),
            Format::Hostname => text.len() <= 253 && text.split('.').all(is_label),
            Format::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Format::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            Format::Uri => is_uri(text),
            Format::Uuid => has_layout(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"),
            Format::ZonedDateTime => text
                .strip_suffix(']')
                .and_then(|rest| rest.split_once('['))
                .is_some_and(|(time, _)| Format::DateTime.allows(time) || Format::LocalDateTime.allows(time)),
        }
    }

    /// The same format with no offset, if it has one.
    pub fn without_offset(self) -> Option<Format> {
        match self {
            Format::DateTime => Some(Format::LocalDateTime),
            Format::Time => Some(Format::LocalTime),
            _ => None,
        }
    }
}

/// In `layout`, `9` is a digit, `x` a hexadecimal digit, and all else itself.
fn has_layout(text: &str, layout: &str) -> bool {
    text.len() == layout.len()
        && text.bytes().zip(layout.bytes()).all(|(byte, wanted)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'x' => byte.is_ascii_hexdigit(),
            _ => byte == wanted,
        })
}

/// The three checks of RFC 3339 stand here, since a crate for dates would be a twentieth of every user's build.
fn is_date(text: &str) -> bool {
    if !has_layout(text, "9999-99-99") {
        return false;
    }
    let [year, month, day] = [0..4, 5..7, 8..10].map(|digits| text[digits].parse::<u32>().unwrap_or(0));
    let is_leap = year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    let days = match month {
        1 | 3 | 5 | 7 | 8 | 10 | 12 => 31,
        4 | 6 | 9 | 11 => 30,
        2 => 28 + u32::from(is_leap),
        _ => 0,
    };
    (1..=days).contains(&day)
}

fn is_hour_and_minute(text: &str) -> bool {
    has_layout(text, "99:99") && &text[..2] < "24" && &text[3..] < "60"
}

fn is_time(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let is_fraction = !fraction.is_empty() && fraction.bytes().all(|byte| byte.is_ascii_digit());
    has_layout(whole, "99:99:99") && is_hour_and_minute(&whole[..5]) && &whole[6..] < "60" && is_fraction
}

fn is_offset(text: &str) -> bool {
    text.eq_ignore_ascii_case("z") || text.strip_prefix(['+', '-']).is_some_and(is_hour_and_minute)
}

fn is_label(label: &str) -> bool {
    (1..=63).contains(&label.len())
        && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !label.starts_with('-')
        && !label.ends_with('-')
}

/// As pydantic, jiff and chrono write one, it may have a sign and a fraction of a second.
fn is_duration(text: &str) -> bool {
    let text = text.strip_prefix('-').unwrap_or(text);
    let text = &match text.split_once('.') {
        Some((whole, fraction)) if whole.ends_with(|c: char| c.is_ascii_digit()) => {
            let is_of_seconds = fraction.len() > 1 && fraction.trim_start_matches(|c: char| c.is_ascii_digit()) == "S";
            if is_of_seconds { format!("{whole}S") } else { return false }
        }
        _ => text.to_owned(),
    };
    let in_order = |part: &str, mut units: &str| {
        part.split_inclusive(|c: char| !c.is_ascii_digit()).all(|amount| {
            let place = amount.chars().next_back().and_then(|unit| units.find(unit));
            units = place.map_or("", |place| &units[place + 1..]);
            place.is_some() && amount.len() > 1
        })
    };
    match text.strip_prefix('P').map(|rest| (rest, rest.split_once('T'))) {
        Some((_, Some((days, time)))) => !time.is_empty() && in_order(days, "YMD") && in_order(time, "HMS"),
        Some((days, None)) => !days.is_empty() && (in_order(days, "YMD") || in_order(days, "W")),
        None => false,
    }
}

fn is_uri(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        let escape = |after: &str| after.get(..2).is_some_and(|digits| has_layout(digits, "xx"));
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
            && rest.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&byte))
            && rest.split('%').skip(1).all(escape)
    })
}

/// The range of the integer type that a `format` such as `uint8` names. That of `uint128` ends at `i128::MAX`.
pub fn integer_width(format: &str) -> Option<(i128, i128)> {
    let (unsigned, rest) = format.strip_prefix('u').map_or((false, format), |rest| (true, rest));
    let bits: u32 = match rest.strip_prefix("int")? {
        "" => usize::BITS,
        bits @ ("8" | "16" | "32" | "64" | "128") => bits.parse().ok()?,
        _ => return None,
    };
    let signed_max = i128::MAX >> (128 - bits);
    Some(if unsigned { (0, signed_max.saturating_mul(2).saturating_add(1)) } else { (-signed_max - 1, signed_max) })
}

#[cfg(test)]
mod tests {
    use super::Format;

    #[test]
    fn the_calendar() {
        assert!(["2024-02-29", "2000-02-29", "1999-12-31"].iter().all(|date| Format::Date.allows(date)));
        let others = ["2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "2024-01-00", "2024-1-01"];
        assert!(!others.iter().any(|date| Format::Date.allows(date)));
    }

    #[test]
    fn the_clock() {
        assert!(["23:59:59Z", "00:00:00.25z", "08:30:00-23:59"].iter().all(|time| Format::Time.allows(time)));
        let others =
            ["24:00:00Z", "10:60:00Z", "10:00:60Z", "10:00:00.Z", "10:00:00+24:00", "10:00:00+0100", "10:00:00Zé"];
        assert!(!others.iter().any(|time| Format::Time.allows(time)));
    }
}
