//! What the words around a candidate say of it: that it is denied, or how clearly it is put forward.

use super::{Standing, is_word};
use crate::report::Span;
use crate::slices::{offset_in, tail};

/// Words that keep a candidate from being asserted, and how many words ahead they reach within a clause.
const NEGATIONS: &[(usize, &str)] = &[
    (
        usize::MAX,
        "not no never neither nor without cannot unable hardly if whether unless doubt unlikely refuse decline",
    ),
    (3, "between"),
    (2, "barely than least most except instead unlike non nothing none"),
    (1, "almost nearly"),
];
/// Words that bound a number, or change its sign, when they stand right before it.
const BOUNDS: &[&str] = &["under", "over", "below", "above", "minus", "negative", "before", "after", "from", "until"];
const NEGATING_PHRASES: &[&str] = &["anything but", "far from", "wrong to", "yet to", "opposite of", "fails to"];
/// Words that make a sentence a request or an excuse, in which a number is a page, a date or a wait.
const EXCUSES: &str = "please provide|please give me|please send|please share|please wait|try again|retry in|\
    need to know|need more|let me think|can't know|cannot know|no data|no information|enough information|\
    insufficient information|insufficient data|knowledge cutoff|i was trained";
/// What, right after a candidate, takes it back.
const REJECTIONS: &str =
    "is not|isn't|is wrong|is incorrect|would be wrong|does not|doesn't|would not|wouldn't|or more|or less|or so";
/// Words that start a new clause.
const JOINTS: &[&str] = &["but", "so", "therefore", "thus", "hence", "because", "however", "rather"];
/// Words that name the answer when "is" or a colon joins them to a candidate.
const ANSWER_WORDS: &[&str] = &["answer", "verdict", "conclusion", "decision", "result", "output", "response", "答案"];
/// Words that label a value when a colon joins them to a candidate at the end of its line.
const LABEL_WORDS: &[&str] = &[
    "state",
    "stage",
    "sentiment",
    "label",
    "class",
    "classification",
    "category",
    "score",
    "rating",
    "choice",
    "status",
    "total",
    "count",
    "intent",
    "priority",
    "grade",
    "severity",
];
const LONGEST_CONTEXT: usize = 160;

pub(super) fn around(text: &str, span: Span) -> (&str, &str) {
    let (start, end) = (span.start as usize, span.end as usize);
    (tail(&text[..start], LONGEST_CONTEXT), &text[end..text.floor_char_boundary(end + LONGEST_CONTEXT)])
}

/// The name of the opening tag that `before` ends in.
fn tag_before(before: &str) -> Option<&str> {
    let (_, name) = before.trim_end().strip_suffix('>')?.rsplit_once('<')?;
    Some(name).filter(|name| !name.is_empty() && name.chars().all(|c| is_word(c) || c == '-'))
}

pub(super) fn is_negated(before: &str, after: &str, is_number: bool) -> bool {
    let before = if tag_before(before).is_some() { "" } else { before };
    let clause =
        before.rsplit(['.', ',', ';', ':', '!', '?', '\n', '，', '。', '—']).next().unwrap_or_default().to_lowercase();
    let since_joint: Vec<&str> = clause
        .split(|c: char| !is_word(c) && c != '\'' && c != '’')
        .rev()
        .take_while(|word| !JOINTS.contains(word))
        .filter(|word| !word.is_empty())
        .collect();
    let denies = |(distance, word): (usize, &&str)| {
        NEGATIONS.iter().any(|(reach, words)| distance < *reach && words.split(' ').any(|known| known == *word))
            || (is_number && distance == 0 && BOUNDS.contains(word))
            || word.ends_with("n't")
            || word.ends_with("n’t")
    };
    let sentence = after.split_inclusive(['.', '!', '?', '\n']).next().unwrap_or_default().to_lowercase();
    let next = sentence.trim_start_matches(|c: char| !is_word(c));
    // `Spam: no`
    let is_switched_off = !is_number
        && sentence.trim_start_matches(['*', '"', ' ']).starts_with([':', '='])
        && matches!(next.trim_end_matches(|c| !is_word(c)), "no" | "false" | "none" | "0");
    since_joint.iter().enumerate().any(denies)
        || NEGATING_PHRASES.iter().any(|phrase| clause.contains(phrase))
        || REJECTIONS.split('|').any(|words| next.starts_with(words))
        || is_switched_off
        || sentence.ends_with('?')
        || clause.ends_with(['不', '非'])
        || (is_number && clause.ends_with(['<', '>', '≤', '≥']))
        || clause.ends_with("不是")
        || before.ends_with("non-")
}

/// Whether prose says that the model has no answer to give.
pub(crate) fn declines(text: &str) -> bool {
    const INABILITIES: [&str; 5] = ["i can't ", "i cannot ", "i don't ", "i do not ", "unable to "];
    const VERBS: [&str; 9] = ["answer", "determine", "tell", "know", "say", "decide", "help", "provide", "extract"];
    let text = text.to_lowercase().replace('’', "'");
    let mut rests = INABILITIES.iter().flat_map(|words| text.split(words).skip(1));
    rests.any(|rest| VERBS.iter().any(|verb| rest.starts_with(verb)))
}

/// Whether the candidate's clause asks for something, or tells why there is no answer.
pub(super) fn is_in_excuse(before: &str, after: &str) -> bool {
    const STOPS: [char; 4] = ['.', '!', '?', '\n'];
    let is_same_clause = |word: &&str| !JOINTS.contains(word) && *word != "since";
    let head = before.rsplit(STOPS).next().unwrap_or_default().rsplit(' ').take_while(is_same_clause);
    let mut words: Vec<&str> = head.collect();
    words.reverse();
    words.extend(after.split(STOPS).next().unwrap_or_default().split(' ').take_while(is_same_clause));
    let clause = words.join(" ").to_lowercase().replace('’', "'");
    EXCUSES.split('|').any(|words| clause.contains(words))
}

pub(super) fn standing(before: &str, after: &str, is_first: bool) -> Standing {
    let is_markup = |c: char| "*_`\"'“”‘’[]() \t\r$".contains(c);
    let lead = before.trim_end_matches(is_markup).to_lowercase();
    let rest = after.trim_start_matches(|c| is_markup(c) || ".!。".contains(c));
    let ends_line = rest.is_empty() || rest.starts_with('\n');
    let is_option = ["or ", "and ", "/", "|", "to ", "-", "+", "out of"]
        .iter()
        .any(|joint| after.trim_start_matches(is_markup).starts_with(joint))
        && !after.starts_with(" - ");
    let joined = lead
        .trim_end()
        .strip_suffix([':', '：', '=', '是'])
        .or_else(|| [" is", " be"].iter().find_map(|verb| lead.strip_suffix(verb)));
    let label = joined
        .map(|label| label.trim_end_matches(" is").trim_end_matches(" would").trim_end_matches(is_markup))
        .unwrap_or_default();
    let label = label.rsplit_once(" (").map_or(label, |(label, _)| label);
    let tag = tag_before(before).filter(|_| after.trim_start().starts_with("</")).map(str::to_lowercase);
    let is_one_of = |known: &[&str]| known.iter().any(|word| label.ends_with(word));
    if is_option {
        Standing::Mentioned
    } else if lead.ends_with("\\boxed{")
        || lead.ends_with("<answer>")
        || (is_one_of(ANSWER_WORDS) && label.rsplit(' ').nth(1).is_some_and(|word| word.ends_with("final")))
    {
        Standing::Final
    } else if is_one_of(ANSWER_WORDS) || tag.is_some_and(|tag| !tag.contains("confidence")) {
        Standing::Named
    } else if (before.ends_with("**")
        && after.trim_start_matches('.').starts_with("**")
        && !after.trim_start_matches('*').starts_with(':'))
        || (ends_line && (lead.is_empty() || lead.ends_with('\n') || (is_one_of(LABEL_WORDS) && !lead.ends_with('='))))
        || (is_first && lead.is_empty() && after.starts_with([',', '.', '!']))
    {
        Standing::SetOff
    } else {
        Standing::Mentioned
    }
}

/// The few words that a line such as `Category: other` gives as the answer.
pub(super) fn labelled(text: &str) -> impl Iterator<Item = Span> {
    text.lines().filter_map(move |line| {
        let (label, value) = line.split_once(':').filter(|_| line.len() < LONGEST_CONTEXT)?;
        let (label, value) = (label.trim_end_matches('*').to_lowercase(), value.trim_matches([' ', '*']));
        let is_label = ANSWER_WORDS.iter().chain(LABEL_WORDS).any(|word| label.ends_with(word));
        let start = offset_in(text, value);
        (is_label && (1..=3).contains(&value.split_whitespace().count())).then(|| Span::new(start, start + value.len()))
    })
}
