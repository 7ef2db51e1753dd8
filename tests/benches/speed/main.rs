//! Time from text to struct, against `serde_json::from_str` on the clean twin. A word on the command line picks rows.

mod inputs;

use std::fmt::Debug;
use std::hint::black_box;

use inputs::{Action, Input, Invoice};
use llm_output::{LlmOutput, Parsed, Parser, Schema};
use llm_output_tests::timing::best_times;

type Read<T> = fn(&str) -> Option<T>;

fn row<T: LlmOutput + PartialEq + Debug>((name, reply, clean): &Input) {
    let wanted: T = serde_json::from_str(clean).expect("the twin is clean");
    let readers: [Read<T>; 4] = [
        |reply| T::from_llm_text(reply).ok(),
        |reply| serde_json::from_str(&llm_json::repair_json(reply, &Default::default()).ok()?).ok(),
        |reply| serde_json::from_str(&jsonrepair::repair_to_string(reply, &Default::default()).ok()?).ok(),
        |reply| tryparse::parse(reply).ok(),
    ];
    assert_eq!(readers[0](reply).as_ref(), Some(&wanted), "{name}");
    let baseline = || drop(black_box(serde_json::from_str::<T>(black_box(clean))));
    let ratio = |(index, read): (usize, &Read<T>)| match read(reply) {
        Some(value) if value == wanted => {
            let job = || drop(black_box(read(black_box(reply))));
            let times = best_times(&[&baseline, &job], if index == 0 { 100 } else { 10 });
            format!("{:.2}", times[1] / times[0])
        }
        Some(_) => "wrong value".to_owned(),
        None => "fails".to_owned(),
    };
    let cells: Vec<String> = readers.iter().enumerate().map(ratio).collect();
    println!("| {name} | {:.1} | {} |", best_times(&[&baseline], 20)[0] * 1e6, cells.join(" | "));
}

/// Pushing a reply four characters at a time and finishing, against our own one-shot parse. Asking for an event makes
/// the stream read each chunk by itself.
fn streamed_row((name, reply, clean): &Input) {
    let chunks: Vec<String> = reply.chars().collect::<Vec<_>>().chunks(4).map(String::from_iter).collect();
    let streamed = |asks: bool| {
        let mut stream = Parser::new().stream::<Invoice>();
        for chunk in &chunks {
            stream.push(black_box(chunk))?;
            if asks {
                black_box(stream.next_event());
            }
        }
        stream.finish().map(Parsed::into_value)
    };
    assert_eq!(streamed(false).ok(), serde_json::from_str(clean).ok(), "{name}");
    assert_eq!(streamed(true).ok(), streamed(false).ok(), "{name}");
    let one_shot = || drop(black_box(Invoice::from_llm_text(black_box(reply))));
    let pushed = || drop(black_box(streamed(false)));
    let asked = || drop(black_box(streamed(true)));
    let times = best_times(&[&one_shot, &pushed, &asked], 100);
    println!("| {name} | {:.1} | {:.2} | {:.2} |", times[0] * 1e6, times[1] / times[0], times[2] / times[0]);
}

/// Taking the changes after every four characters, of a reply of 500 KB against one of 50 KB.
fn changes_row(name: &str, schema: &Schema, reply: &dyn Fn(usize) -> String) {
    let follow = |reply: &str| {
        let (mut stream, mut rest) = (Parser::new().stream_with::<serde_json::Value>(schema), reply);
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) = rest.split_at(rest.ceil_char_boundary(4));
            stream.push(chunk).expect("the reply is within the limits");
            black_box(stream.changes());
        }
    };
    let (short, long) = (reply(10), reply(100));
    // Ten short replies last as long as one long one, so that a lucky moment favours neither.
    let times = best_times(&[&|| (0..10).for_each(|_| follow(&short)), &|| follow(&long)], 7);
    println!("| {name} | {:.0} | {:.1} |", times[0] * 1e2, 10.0 * times[1] / times[0]);
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let picked = |inputs: Vec<Input>| inputs.into_iter().filter(|input| input.0.contains(&filter));
    println!("Invoices: {}\n", inputs::folder().map_or("generated".to_owned(), |folder| folder.display().to_string()));
    println!("| input | serde_json, µs | llm-output | llm_json | jsonrepair | tryparse |\n|---|--:|--:|--:|--:|--:|");
    picked(inputs::invoices()).for_each(|input| row::<Invoice>(&input));
    picked(inputs::actions()).for_each(|input| row::<Vec<Action>>(&input));
    println!("\n| streamed input | one-shot, µs | pushed | with `next_event` after each |\n|---|--:|--:|--:|");
    picked(inputs::invoices())
        .filter(|input| input.0.contains("KB d") || input.0.contains("KB c"))
        .for_each(|input| streamed_row(&input));
    if "changes".contains(&filter) {
        println!("\n| `changes()` after every 4 bytes of | 50 KB, ms | 500 KB against 50 KB |\n|---|--:|--:|");
        let medium = inputs::invoices().into_iter().find(|input| input.0 == "5 KB clean").expect("it is listed").1;
        changes_row("a list of invoices", Vec::<Invoice>::llm_schema(), &|count| {
            format!("[{}]", vec![&*medium; count].join(","))
        });
        changes_row("one string", Vec::<String>::llm_schema(), &|count| {
            format!("[\"{}\"]", "A line.\\n ".repeat(500 * count))
        });
    }
}
