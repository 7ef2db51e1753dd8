//! A count out of a count, and how sure that share is.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// How many standard deviations hold 95% of a normal distribution.
const Z: f64 = 1.96;

/// So many out of so many. It prints as a percentage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub(super) count: usize,
    pub(super) of: usize,
}

impl Share {
    /// How many.
    pub fn count(self) -> usize {
        self.count
    }

    /// Out of how many.
    pub fn of(self) -> usize {
        self.of
    }

    /// From 0 to 1. `None` out of none.
    pub fn value(self) -> Option<f64> {
        (self.of > 0).then(|| self.count as f64 / self.of as f64)
    }

    /// Wilson's 95% interval for the share among all cases of this kind.
    pub fn interval(self) -> Option<(f64, f64)> {
        let (share, n) = (self.value()?, self.of as f64);
        let (middle, scale) = (share + Z * Z / (2.0 * n), 1.0 + Z * Z / n);
        let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
        Some((((middle - spread) / scale).max(0.0), ((middle + spread) / scale).min(1.0)))
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.value().map_or("-".to_owned(), |share| format!("{:.0}%", 100.0 * share)))
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Share", 4)?;
        out.serialize_field("count", &self.count)?;
        out.serialize_field("of", &self.of)?;
        out.serialize_field("share", &self.value())?;
        out.serialize_field("interval", &self.interval())?;
        out.end()
    }
}

#[cfg(test)]
mod tests {
    use super::Share;

    #[test]
    fn the_interval_is_wilsons() {
        let rounded =
            |count, of| Share { count, of }.interval().map(|ends| [ends.0, ends.1].map(|end| (end * 1e3).round()));
        assert_eq!([rounded(81, 263), rounded(0, 20), rounded(0, 0)], [Some([255.0, 366.0]), Some([0.0, 161.0]), None]);
    }
}
