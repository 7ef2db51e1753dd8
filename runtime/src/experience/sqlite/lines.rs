//! Export and import as JSON Lines.

use std::io::{BufRead, BufWriter, Write};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::file::VERSION;
use super::{Outcome, checked_score, rows};
use crate::experience::Experience;
use crate::{Grade, LlmOutput, Parser};

/// An unknown key is an error, since a misspelled `scope` would put the line where all can see it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    /// What `llm-output experience list` adds.
    #[serde(rename = "id", skip_serializing)]
    _id: Option<u64>,
    version: Option<i64>,
    #[serde(rename = "type")]
    type_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    request: String,
    response: Box<RawValue>,
    /// As text, since serde_json may read a float one step off.
    score: Option<Box<RawValue>>,
}

pub(super) fn export(db: &Connection, to: impl Write) -> Outcome<u64> {
    let query = format!("{} ORDER BY recorded", rows::SELECT);
    let (mut query, mut to, mut count) = (db.prepare(&query)?, BufWriter::new(to), 0);
    for row in query.query_map([], |row| Ok((rows::experience(row)?, row.get(5)?)))? {
        let (Experience { request, response, score, scope, .. }, type_name) = row?;
        let score = score.map(|score| serde_json::value::to_raw_value(&score)).transpose()?;
        let line = Line {
            _id: None,
            version: Some(VERSION),
            type_name,
            scope,
            request,
            response: RawValue::from_string(response)?,
            score,
        };
        writeln!(to, "{}", serde_json::to_string(&line)?)?;
        count += 1;
    }
    to.flush()?;
    Ok(count)
}

fn entry(text: &str) -> Outcome<(String, Experience)> {
    let line: Line =
        serde_json::from_str(text).map_err(|error| error.to_string().replace(" at line 1 column", " at column"))?;
    if let Some(version) = line.version.filter(|version| !(1..=VERSION).contains(version)) {
        return Err(format!("it has format {version}, and this release reads format {VERSION}").into());
    }
    let score = line.score.map(|score| score.get().parse().map_err(|_| format!("a score is a number, not {score}")));
    // Written anew, so that a repeat is seen whatever its spacing.
    let response =
        Parser::new().max_grade(Grade::Exact).parse_json(serde_json::Value::llm_schema(), line.response.get())?;
    let experience = Experience::new(line.request, response.into_value());
    Ok((line.type_name, Experience { score: checked_score(score.transpose()?)?, scope: line.scope, ..experience }))
}

/// Each type's name with its experience.
pub(super) fn read(from: impl BufRead) -> Outcome<Vec<(String, Experience)>> {
    let mut entries = Vec::new();
    for (line, number) in from.lines().zip(1..) {
        let line = line.map_err(|error| format!("line {number}: {error}"))?;
        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            entries.push(entry(text).map_err(|cause| format!("line {number}: {cause}"))?);
        }
    }
    Ok(entries)
}
