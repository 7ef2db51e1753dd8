//! Lists from long documents: each item once, with its quotes in its own place.

#![allow(dead_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use llm_output::ask::{AskErrorKind, Client, ModelError, Request, Scripted};
use llm_output::{LlmOutput, Parser};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Deserialize, LlmOutput)]
struct Payment {
    #[llm(quoted)]
    name: String,
    #[llm(quoted)]
    amount: u32,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct NameQuoted {
    #[llm(quoted)]
    name: String,
    amount: u32,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Unquoted {
    name: String,
    amount: u32,
}

const NAMES: [&str; 5] = ["Ana", "Bo", "Cy", "Dev", "Eli"];

/// A ledger, and for each payment its name, its amount and its bytes.
type Ledger = (String, Vec<(&'static str, u32, std::ops::Range<usize>)>);

/// `form` has `N` for the name and `#` for the amount, and `between` has `N` for the next name.
fn ledger(count: usize, form: &str, between: &str) -> Ledger {
    let (mut text, mut rows, mut seed) = (String::new(), Vec::new(), 7u32);
    for _ in 0..count {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (name, amount) = (NAMES[(seed >> 20) as usize % 5], 10 * (1 + (seed >> 10) % 4));
        text += &between.replace('N', name);
        let start = text.len();
        text += &form.replace('N', name).replace('#', &amount.to_string());
        rows.push((name, amount, start..text.len()));
    }
    (text, rows)
}

/// The payments that stand whole in `text`.
fn payments(text: &str, form: &str) -> Vec<(&'static str, u32)> {
    let mut found = Vec::new();
    for name in NAMES {
        for amount in [10, 20, 30, 40] {
            let written = form.replace('N', name).replace('#', &amount.to_string());
            found.extend(text.match_indices(&written).map(|(at, _)| (at, name, amount)));
        }
    }
    found.sort();
    found.into_iter().map(|(_, name, amount)| (name, amount)).collect()
}

/// A model that makes no mistake.
fn clerk(form: &'static str, item: fn(&str, u32) -> Value) -> Client {
    Client::new(move |request: Request| async move {
        let found = payments(request.messages().last().unwrap().text(), form);
        Ok::<_, ModelError>(Value::from_iter(found.into_iter().map(|(name, amount)| item(name, amount))).to_string())
    })
}

fn assert_exact<T: LlmOutput + Send>(count: usize, form: &'static str, between: &str, size: usize) {
    let (text, rows) = ledger(count, form, between);
    let client = clerk(form, |name, amount| json!({"name": name, "amount": amount}));
    let found = client.ask_long::<T>("List the payments.", &text).part_size(size).wait().unwrap();
    let what = format!("{} in {form:?} after {between:?}, parts of {size}", T::llm_schema().name());
    assert_eq!(found.items().len(), count, "{what}");
    for (item, (name, amount, place)) in found.items().iter().zip(rows) {
        assert_eq!(item.json().parse::<Value>().unwrap(), json!({"name": name, "amount": amount}), "{what}");
        for span in item.quotes().iter().map(|quote| quote.span()) {
            assert!(place.start <= span.start && span.end <= place.end, "{span:?} is not in {place:?}: {what}");
        }
    }
}

#[test]
fn a_ledger_comes_back_exactly() {
    assert_exact::<Payment>(4043, "N paid # euros.", "\n", 4000);
    assert_exact::<Unquoted>(4043, "N paid # euros.", "\n", 4000);
}

#[test]
fn each_items_quotes_lie_in_that_item() {
    for (form, between) in [
        ("N paid # euros.", " "),
        ("N paid # euros.", "\nThen N came in.\n"),
        ("N paid # euros.", " We met N. "),
        ("# euros were paid by N.", "\n"),
        ("# euros were paid by N.", " "),
        ("N,#", "\r\n"),
        ("| N | # |", "\n"),
    ] {
        for size in [700, 2500] {
            assert_exact::<Payment>(300, form, between, size);
            assert_exact::<NameQuoted>(300, form, between, size);
            assert_exact::<Unquoted>(300, form, between, size);
        }
    }
    for (form, between) in
        [("name: N\nstate: paid\namount: #", "\n"), ("amount: #\nname: N", "\n\n"), ("N paid #", ", ")]
    {
        for size in [700, 2500] {
            assert_exact::<Payment>(300, form, between, size);
            assert_exact::<Unquoted>(300, form, between, size);
        }
    }
}

#[test]
fn items_whose_words_are_not_in_the_text_are_counted_too() {
    let (text, rows) = ledger(500, "N paid # euros.", "\n");
    let client = clerk("N paid # euros.", |_, amount| json!(amount > 10));
    let found = client.ask_long::<bool>("Is each payment large?", &text).part_size(900).wait().unwrap();
    let values: Vec<bool> = found.items().iter().map(|item| *item.value()).collect();
    assert_eq!(values, rows.iter().map(|row| row.1 > 10).collect::<Vec<_>>());
}

#[test]
fn a_list_in_another_order_is_placed_too() {
    let text = "Bo paid 10.\nAna paid 20.\nBo paid 20.\nAna paid 10.";
    let reply = "[{name: Ana, amount: 10}, {name: Ana, amount: 20}, {name: Bo, amount: 10}, {name: Bo, amount: 20}]";
    let parsed = Parser::new().source(text).parse::<Vec<Payment>>(reply).unwrap();
    let lines: Vec<usize> = parsed.quotes().iter().map(|quote| text[..quote.span().end].lines().count()).collect();
    assert_eq!(lines, [4, 4, 2, 2, 1, 1, 3, 3]);
}

#[test]
fn a_value_that_rows_share_is_placed_at_their_heading() {
    let text = "Ana\n10\n20\nBo\n20\n30";
    let reply = "[{name: Ana, amount: 10}, {name: Ana, amount: 20}, {name: Bo, amount: 20}, {name: Bo, amount: 30}]";
    let parsed = Parser::new().source(text).parse::<Vec<Payment>>(reply).unwrap();
    let lines: Vec<usize> = parsed.quotes().iter().map(|quote| text[..quote.span().end].lines().count()).collect();
    assert_eq!(lines, [1, 2, 1, 3, 4, 5, 4, 6]);
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Guest {
    #[llm(quoted)]
    name: String,
}

#[test]
fn an_item_comes_no_more_often_than_the_text_has_it() {
    let client = Client::new(Scripted::new(["[{name: Bo}, {name: Bo}, {name: Bo}]"]));
    let found = client.ask_long::<Guest>("", "Bo met Bo.").wait().unwrap();
    assert_eq!(found.items().iter().map(|item| item.quotes()[0].span()).collect::<Vec<_>>(), [0..2, 7..9]);
    assert_eq!(found.items()[0].quotes()[0].path(), "name");
    assert!(client.ask_long::<Guest>("", " \n").wait().unwrap().attempts().is_empty());
}

#[test]
fn a_failed_part_is_an_error_that_keeps_the_others_and_is_asked_for_alone() {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let client = Client::new(move |request: Request| {
        let number = counter.fetch_add(1, Ordering::SeqCst);
        async move {
            let text = request.messages().last().unwrap().text();
            let name = text.split([' ', '\n']).find(|word| word.starts_with('Ø')).unwrap();
            if number == 1 {
                Err(ModelError::new(AskErrorKind::Refusal, "no"))
            } else {
                Ok(json!([{"name": name}]).to_string())
            }
        }
    });
    let document = "Øla came first.\n\nThen Øle came.\n\nØlu came last.";
    let ask = || client.ask_long::<Guest>("", document).part_size(20).concurrency(1);
    let names =
        |items: &[llm_output::ask::Item<Guest>]| items.iter().map(|item| item.value().name.clone()).collect::<Vec<_>>();

    let error = ask().wait().unwrap_err();
    assert_eq!(names(error.finished().items()), ["Øla", "Ølu"]);
    assert_eq!(error.failures().iter().map(|it| &document[it.part()]).collect::<Vec<_>>(), ["Then Øle came."]);
    assert!(error.to_string().contains("18..33"), "{error}");

    let found = ask().resume(error).wait().unwrap();
    assert_eq!(
        (names(found.items()), requests.load(Ordering::SeqCst)),
        (["Øla", "Øle", "Ølu"].map(String::from).into(), 4)
    );
}

#[test]
fn a_wrong_key_is_an_error_after_one_request() {
    let model = Scripted::default().then_fail(ModelError::new(AskErrorKind::Authentication, "wrong key"));
    let (text, _) = ledger(500, "N paid # euros.", "\n");
    let error = Client::new(model).ask_long::<Payment>("", &text).concurrency(1).wait().unwrap_err();
    assert!(error.failures().iter().all(|failure| failure.error().kind() == AskErrorKind::Authentication));
    assert_eq!(error.finished().attempts().len(), 1);
}

#[test]
fn a_part_sees_its_heading_and_its_tables_header_and_takes_no_item_from_them() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Entry {
        #[llm(quoted)]
        month: Option<String>,
        #[llm(quoted)]
        name: String,
    }
    // It needs the heading and the header, and takes the header for a row too.
    let client = Client::new(|request: Request| async move {
        let text = request.messages().last().unwrap().text();
        let (mut month, mut rows) = (None, Vec::new());
        for line in text.lines() {
            month = line.strip_prefix("## ").or(month);
            rows.extend(line.strip_prefix("| ").map(|row| json!({"month": month, "name": row.split(' ').next()})));
        }
        assert!(rows.is_empty() || text.contains("| Payer | Euros |"), "{text}");
        Ok::<_, ModelError>(Value::from(rows).to_string())
    });
    let table =
        |month: &str| format!("## {month}\n| Payer | Euros |\n|---|---|{}\n\n", ledger(80, "| N | # |", "\n").0);
    let document = table("May") + &table("June");
    let found = client.ask_long::<Entry>("List the payments.", &document).part_size(300).wait().unwrap();
    let read: Vec<(&str, &str)> =
        found.items().iter().map(|it| (it.value().month.as_deref().unwrap(), &*it.value().name)).collect();
    let of_month = |month| {
        ["Payer"].into_iter().chain(ledger(80, "", "").1.into_iter().map(|row| row.0)).map(move |name| (month, name))
    };
    assert_eq!(read, of_month("May").chain(of_month("June")).collect::<Vec<_>>());
    assert!(found.items().iter().all(|item| Some(&document[item.quotes()[0].span()]) == item.value().month.as_deref()));
}

#[test]
fn a_line_that_has_an_items_words_and_is_none_doubles_nothing() {
    let filler = |lines: usize| "Nothing happened.\n".repeat(lines);
    let text = format!("Ana owes 10 euros.\n{}Ana paid 10 euros.\n{}", filler(210), filler(50));
    let client = clerk("N paid # euros.", |name, amount| json!({"name": name, "amount": amount}));
    assert_eq!(client.ask_long::<Payment>("", &text).wait().unwrap().items().len(), 1);

    let (text, rows) = ledger(1500, "N paid # euros.", "\n");
    let changed =
        |(index, line): (usize, &str)| if index % 5 == 2 { line.replace("paid", "owes") } else { line.to_owned() };
    let text = text.split('\n').enumerate().map(changed).collect::<Vec<_>>().join("\n");
    let found = client.ask_long::<Payment>("", &text).wait().unwrap();
    assert_eq!(found.items().len(), rows.len() - 300);
    assert!(found.items().iter().all(|item| text[..item.quotes()[0].span().start].ends_with(" paid ")));
}

#[test]
fn a_record_that_is_longer_than_the_overlap_comes_once_and_whole() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Halves {
        #[llm(quoted)]
        name: Option<String>,
        #[llm(quoted)]
        amount: Option<u32>,
    }
    let client = |gives_halves: bool| {
        Client::new(move |request: Request| async move {
            let mut rows: Vec<Value> = Vec::new();
            for line in request.messages().last().unwrap().text().lines() {
                rows.extend(line.strip_prefix("Name: ").map(|name| json!({"name": name})));
                let Some(amount) = line.strip_prefix("Amount: ") else { continue };
                rows.extend(rows.is_empty().then(|| json!({})));
                rows.last_mut().unwrap()["amount"] = amount.parse().unwrap();
            }
            rows.retain(|row| gives_halves || row.as_object().unwrap().len() == 2);
            Ok::<_, ModelError>(Value::from(rows).to_string())
        })
    };
    for notes in [12, 20, 60] {
        let record = |index: usize| {
            format!(
                "Name: P{index}\n{}Amount: {}\n",
                "Some notes on the matter, of no weight\n".repeat(notes),
                1000 + index
            )
        };
        let text: String = (0..60).map(record).collect();
        let expected: Vec<String> =
            (0..60).map(|index| format!(r#"{{"amount":{},"name":"P{index}"}}"#, 1000 + index)).collect();
        let whole = client(false).ask_long::<Payment>("", &text).wait().unwrap();
        assert_eq!(whole.items().iter().map(|item| item.json()).collect::<Vec<_>>(), expected, "{notes}");
        let halves = client(true).ask_long::<Halves>("", &text).wait().unwrap();
        assert_eq!(halves.items().iter().map(|item| item.json()).collect::<Vec<_>>(), expected, "{notes}");
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Order {
    #[llm(quoted)]
    id: String,
    total: Option<u32>,
}

/// A model that gives each `Total:` with the heading or the `Order:` above it, and an order that lacks one if `is_eager`.
fn bookkeeper(is_eager: bool) -> Client {
    Client::new(move |request: Request| async move {
        let (mut orders, mut id) = (Vec::<Value>::new(), None);
        for line in request.messages().last().unwrap().text().lines() {
            match line.split_once(' ') {
                Some(("##" | "Order:", name)) => id = Some(name),
                Some(("Total:", total)) if id.is_some() => {
                    orders.push(json!({"id": id, "total": total.parse::<u32>().unwrap()}))
                }
                _ => {}
            }
        }
        if is_eager && id.is_some() && orders.last().is_none_or(|last| last["id"] != json!(id)) {
            orders.push(json!({"id": id}));
        }
        Ok::<_, ModelError>(Value::from(orders).to_string())
    })
}

fn totals(client: Client, text: &str) -> Vec<u32> {
    let found = client.ask_long::<Order>("List the orders.", text).wait().unwrap();
    found.items().iter().map(|item| item.value().total.unwrap_or(0)).collect()
}

#[test]
fn rows_whose_only_quote_is_their_heading_all_come() {
    let rows: String = (1..=1000).map(|total| format!("Total: {total}\n")).collect();
    assert_eq!(totals(bookkeeper(false), &format!("## Savings\n{rows}")), Vec::from_iter(1..=1000));
    assert_eq!(totals(bookkeeper(false), "## Savings\nTotal: 10\nTotal: 10\n"), [10, 10]);
}

#[test]
fn a_record_with_one_quoted_field_comes_whole() {
    let orders = |count: u32, between: &str| -> String {
        (0..count).map(|number| format!("Order: A{number}\n{between}Total: {}\n", 1000 + number)).collect()
    };
    assert_eq!(totals(bookkeeper(true), &orders(400, "Customer: Ana\n")), Vec::from_iter(1000..1400));
    let notes = "Note: the parcel was left with the neighbour as agreed\n".repeat(12);
    assert_eq!(totals(bookkeeper(false), &orders(50, &notes)), Vec::from_iter(1000..1050));
}
