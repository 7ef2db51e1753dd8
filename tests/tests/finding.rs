//! Finding the answer: candidates, tags, tool calls, other syntaxes and prose.

use llm_output::{LlmOutput, Parser, Pick};
use llm_output_tests::table::{check, reads, repairs};
use llm_output_tests::types::*;
use serde::Deserialize;

const NUT: &str = r#"{"name":"nut","qty":4}"#;

fn all_mean<'a>(meaning: &'a str, replies: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    replies.iter().map(|reply| (*reply, meaning)).collect()
}

#[test]
fn every_family_of_tool_call() {
    reads::<Part>(&all_mean(
        NUT,
        &[
            r#"<|python_tag|>{"type": "function", "name": "add", "parameters": {"name": "nut", "qty": "4"}}<|eom_id|>"#,
            r#"<|python_tag|>parts.call(name="nut", qty=4)<|eom_id|>"#,
            r#"<function=add>{"name": "nut", "qty": 4}</function><|eot_id|>"#,
            r#"<|tool_call_start_id|>{"parameters": "{\"name\": \"nut\", \"qty\": 4}"}<|tool_call_end_id|>"#,
            r#"<|python_start|>[add(name="nut", qty=4)]<|python_end|>"#,
            "<|tool_call_start|>[add(name='nut', qty=4)]<|tool_call_end|>",
            "add(name='nut', qty=4)",
            r#"{"name": "add", "arguments": {"name": "nut", "qty": 4}}"#,
            r#"{"tool_calls": [{"id": "1", "type": "function", "function": {"name": "add", "arguments": "{\"name\":\"nut\",\"qty\":4}"}}]}"#,
            r#"<tool_call>[{"name": "add", "arguments": {"name": "nut", "qty": 4}}]</tool_call>"#,
            "Not {\"name\": \"x\", \"qty\": 1}.\n<tool_call>\n{\"name\": \"add\", \"arguments\": {\"name\": \"nut\", \"qty\": 4}}\n</tool_call>",
            "<tool_call>\n<function=add>\n<parameter=name>\nnut\n<parameter=qty>\n4\n</parameter>\n</function>\n</tool_call>",
            r#"[TOOL_CALLS]add[CALL_ID]a1b2c3d4e[ARGS]{"name": "nut", "qty": 4}"#,
            r#"[THINK]{"name": "x", "qty": 1}[/THINK][TOOL_CALLS]add[ARGS]{"name": "nut", "qty": 4}"#,
            r#"hm</think><｜tool▁calls▁begin｜><｜tool▁call▁begin｜>add<｜tool▁sep｜>{"name": "nut", "qty": 4}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"#,
            "<｜｜DSML｜｜function_calls>\n<‖DSML‖invoke name=\"add\">\n<‖DSML‖parameter name=\"name\" string=\"true\">nut</‖DSML‖parameter>\n<‖DSML‖parameter name=\"qty\" string=\"false\">4</‖DSML‖parameter>\n</‖DSML‖invoke>",
            r#"<|start|>assistant to=functions.add<|channel|>commentary json<|message|>{"name": "nut", "qty": 4}<|call|>"#,
            r#"analysisMaybe {"name": "x", "qty": 1}.assistantfinal{"name": "nut", "qty": 4}"#,
            r#"analysisNeed a call.assistantcommentary to=functions.add json{"name": "nut", "qty": 4}"#,
            "<tool_call>add\n<arg_key>name</arg_key>\n<arg_value>nut</arg_value>\n<arg_key>qty</arg_key>\n<arg_value>4</arg_value>\n</tool_call>",
            r#"<|tool_calls_section_begin|><|tool_call_begin|>functions.add:0<|tool_call_argument_begin|>{"name": "nut", "qty": 4}<|tool_call_end|><|tool_calls_section_end|>"#,
            "<minimax:tool_call>\n<invoke name=\"add\">\n<parameter name=\"name\">nut</parameter>\n<parameter name=\"qty\">4</parameter>\n</invoke>\n</minimax:tool_call>",
            r#"<|tool_call>call:add{name:<|"|>nut<|"|>,qty:4}<tool_call|>"#,
        ],
    ));
    reads::<Part>(&[
        (r#"<tool_call>{"name": "add", "arguments": {"qty": 4}}</tool_call>"#, "!invalid"),
        ("[add(name='a', qty=1), add(name='b', qty=2)]", "!ambiguous"),
        ("[look(q='a'), add(name='nut', qty=4)]", NUT),
        (
            "<tool_call>\n<function=add>\n<parameter=name>\nnut\n</parameter>\n<parameter=qty>\n4\n</parameter>\n",
            "!truncated",
        ),
        ("[TOOL_CALLS]ad", "!truncated"),
        ("analysisSo far {\"name\": \"x\", \"qty\": 1}", "!truncated"),
    ]);
    repairs(&[
        (r#"<tool_call>{"name": "add", "arguments": {"name": "nut", "qty": 4}}</tool_call>"#, NUT),
        ("[add(name='nut', qty=4)]", NUT),
    ]);
}

#[test]
fn a_calls_name_picks_the_variant() {
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    enum External {
        Search { query: String },
        Say(String),
        Stop,
    }
    #[derive(Deserialize, LlmOutput)]
    #[serde(tag = "name", content = "arguments")]
    #[allow(dead_code)]
    enum Adjacent {
        Search { query: String },
        Stop,
    }
    let turn = r#"{"op":"turn","degrees":9}"#;
    reads::<Move>(&[
        (r#"<function=turn>{"degrees": 9}</function>"#, turn),
        (r#"{"name": "Turn", "arguments": "{\"degrees\": 9}"}"#, turn),
        ("[halt()]", r#"{"op":"halt"}"#),
        ("<tool_call>\n<function=halt>\n</function>\n</tool_call>", r#"{"op":"halt"}"#),
        (r#"<function=lift>{"degrees": 9}</function>"#, "!invalid"),
        (r#"<function=lift>{"op": "turn", "degrees": 9}</function>"#, "!"),
        (r#"<function=spin>{"degrees": 9}</function>"#, "!invalid"),
    ]);
    let both = r#"[{"op":"turn","degrees":9},{"op":"halt"}]"#;
    reads::<Vec<Move>>(&[
        ("[turn(degrees=9), halt()]", both),
        (r#"[TOOL_CALLS]turn[ARGS]{"degrees": 9}[TOOL_CALLS]halt[ARGS]{}"#, both),
        (
            "<tool_call>\n{\"name\": \"turn\", \"arguments\": {\"degrees\": 9}}\n</tool_call>\n<tool_call>\n{\"name\": \"halt\", \"arguments\": {}}\n</tool_call>",
            both,
        ),
        ("<tool_call>\n{\"name\": \"halt\", \"arguments\": {}}\n</tool_call>", r#"[{"op":"halt"}]"#),
        ("<function=turn>\n<parameter=degrees>\n9\n</parameter>\n</function>\n<function=halt>\n</function>", both),
        (r#"[TOOL_CALLS]turn[ARGS]{"degrees": "far"}[TOOL_CALLS]halt[ARGS]{}"#, "!invalid"),
    ]);
    reads::<Vec<External>>(&[(
        "[search(query='a'), say(text='b'), stop()]",
        r#"[{"Search":{"query":"a"}},{"Say":"b"},"Stop"]"#,
    )]);
    reads::<Adjacent>(&[
        ("[search(query='a')]", r#"{"name":"Search","arguments":{"query":"a"}}"#),
        (
            r#"<tool_call>{"name": "search", "arguments": {"query": "a"}}</tool_call>"#,
            r#"{"name":"Search","arguments":{"query":"a"}}"#,
        ),
    ]);
}

#[test]
fn added_markup() {
    let parser = Parser::new().reasoning_tag("plan").envelope("@@CALL", "@@END");
    let replies = [
        r#"<plan>{"name": "x", "qty": 1}</plan>{"name": "nut", "qty": 4}"#,
        r#"{"name": "x", "qty": 1} @@CALL add {"name": "nut", "qty": 4} @@END"#,
    ];
    check(&parser, Some(Part::llm_schema()), &all_mean(NUT, &replies));
}

#[test]
fn the_callers_tags() {
    let rows = all_mean(
        NUT,
        &[
            r#"{"name": "x", "qty": 1} [out]{"name": "nut", "qty": 4}[/Out]"#,
            r#"{"name": "x", "qty": 1} <OUT>{"name": "nut", "qty": 4}<OUT>"#,
            r#"{"name": "x", "qty": 1} [OUT][OUT]{"name": "nut", "qty": 4}[/OUT][/OUT]"#,
            r#"{"name": "x", "qty": 1} [OUT]{"name": "nut", "qty": 4}"#,
            r#"{"name": "x", "qty": 1} or {"name": "nut", "qty": 4}[/OUT]"#,
            r#"[OUT]{"name": "nut", "qty": 4[OUT]"#,
            "```json\n{\"name\": \"x\", \"qty\": 1}\n```\n[OUT]\nHere:\n```json\n{\"name\": \"nut\", \"qty\": 4}\n```\n[/OUT]",
            "{\"name\": \"x\", \"qty\": 1}\n[OUT]\nname: nut\nqty: 4\n[/OUT]",
            r#"[OUT]{"name": "x"}[/OUT] [OUT]{"name": "nut", "qty": 4}[/OUT]"#,
        ],
    );
    let parser = Parser::new().tag("OUT");
    check(&parser, Some(Part::llm_schema()), &rows);
    check(
        &parser,
        Some(i32::llm_schema()),
        &[("Of 3 ways, [OUT]2[/OUT] wins over 1.", "2"), ("[OUT]2[/OUT][OUT]3[/OUT]", "!ambiguous")],
    );
    check(&parser, Some(String::llm_schema()), &[("Sure: <out>\nHi {you}\n</out> bye", r#""Hi {you}""#)]);
}

#[test]
fn candidates() {
    let two = r#"{"name": "x", "qty": 1} No, {"name": "nut", "qty": 4}"#;
    check(&Parser::new().pick(Pick::Last), Some(Part::llm_schema()), &[(two, NUT)]);
    check(&Parser::new().pick(Pick::First), Some(Part::llm_schema()), &[(two, r#"{"name":"x","qty":1}"#)]);
    reads::<Part>(&[
        (two, "!ambiguous"),
        (r#"{"name": "x", "qty": 1} or {name: 'nut', qty: '4', why: 1}"#, "!ambiguous"),
        (r#"{"qty": 4, "name": "nut", "note": null} that is {"name": "nut", "qty": 4.0}"#, NUT),
        (r#"Like {"name": "...", "qty": 0}: {"name": "nut", "qty": 4}"#, NUT),
        ("```ts\nconst part: Part = {name: 'nut', qty: 4};\n```", NUT),
        ("```python\nsend({'name': 'x', 'qty': 1})\n```", "!no_answer"),
        ("Maybe {\"name\": \"x... no.\n</think>\n{\"name\": \"nut\", \"qty\": 4}", NUT),
        ("{\"name\": \"nut\", \"qty\": 4}\n```\nHope that helps", NUT),
        ("I use `<think>` tags. {\"name\": \"nut\", \"qty\": 4}", NUT),
        (r#"For example {"name": "x", "qty": 1}. Yours: {"name": "nut", "qty": "many"}"#, "!invalid"),
        (r#"I cannot find a part. I would return {"name": "x", "qty": 1}."#, "!no_answer"),
        (r#"<think>I cannot tell.</think>For example: {"name": "nut", "qty": 4}"#, NUT),
        (r#"{"a": {"name": "x", "qty": 1}, "b": {"name": "nut", "qty": 4}}"#, "!ambiguous"),
    ]);
    reads::<Task>(&[
        (r#"{"hours": 1, "first": {"name": "part"}}"#, "!invalid"),
        (r#"{"name": "a" : : [ "first": {"name": "part"}}"#, "!"),
        ("name: whole\nfirst: {\"name\": \"part\"}", r#"{"name":"whole","first":{"name":"part"}}"#),
        ("hours: 2\nfirst: {\"name\": \"part\"}", "!invalid"),
    ]);
    let pair = r#"[{"name":"a","qty":1},{"name":"b","qty":2}]"#;
    reads::<Vec<Part>>(&[
        ("1. {\"name\": \"a\", \"qty\": 1}\n2. {\"name\": \"b\", \"qty\": 2}", pair),
        ("```json\n{\"name\": \"a\", \"qty\": 1}\n```\n```json\n{\"name\": \"b\", \"qty\": 2}\n```", pair),
        (r#"Each is like {"name": "z", "qty": 0}. All: [{"name": "a", "qty": 1}, {"name": "b", "qty": 2}]"#, pair),
        ("{\"name\": \"a\", \"qty\": 1}\n{\"name\": \"b\"}", "!invalid"),
        ("{\"name\": \"a\", \"qty\": 1}\n{\"name\": \"b\", [}\n{\"name\": \"c\", \"qty\": 1}", "!"),
        (r#"{"count": 2, "items": [{"name": "a", "qty": 1}, {"name": "b", "qty": 2}]}"#, pair),
        (r#"{"name": "a", "qty": "many", "tags": []}"#, "!invalid"),
        (r#"{"items": [{"name": "a"}], "warnings": []}"#, "!invalid"),
    ]);
    reads::<Vec<u32>>(&[("See [1] for more.", "!no_answer"), ("As [4] says, the primes are [2, 3, 5].", "[2,3,5]")]);
}

#[test]
fn yaml_lines_and_field_tags() {
    reads::<Part>(&all_mean(
        NUT,
        &[
            "name: nut\nqty: 4",
            "---\nname: \"nut\"  # brass\nqty: 4 # boxes\nnote: ~\n",
            "Here you go:\n\n**Name:** nut\n**Qty:** 4\n**Note:** None\n\nLet me know if that helps.",
            "1. Name: nut\n2. Qty: 4",
            "part:\n  name: nut\n  qty: 4",
            "## Name\nnut\n\n## Qty\n4",
            "name = nut\nqty = 4",
            "name: nut, qty: 4",
            "\"name\": \"nut\",\n\"qty\": 4\n}",
            "<part>\n  <name>nut</name>\n  <qty>4</qty>\n</part>",
            "<think>name: x</think>\n[NAME]nut[/NAME] [QTY]4[/QTY]",
        ],
    ));
    reads::<Part>(&[
        ("name: Bolt #8: zinc\nqty: 1", r#"{"name":"Bolt #8: zinc","qty":1}"#),
        ("name: first line\nStep 2: more\nqty: 1", r#"{"name":"first line\nStep 2: more","qty":1}"#),
        ("name: |\n  a: 1\n    b\nqty: 1", r#"{"name":"a: 1\n  b\n","qty":1}"#),
        ("qty: 1\nname: It was long.\nAnd it went on.", "!ambiguous"),
        ("name: a\nqty: 1\n\nname: b\nqty: 2", "!ambiguous"),
        ("<name>a &amp; b</name><qty>1</qty>", r#"{"name":"a & b","qty":1}"#),
        ("<name>use <b>this</b></name><qty>1</qty>", r#"{"name":"use <b>this</b>","qty":1}"#),
        ("Sorry: I cannot do that.", "!no_answer"),
    ]);
    let tea = r#"{"dish":"tea","steps":["Boil","Note: steep"]}"#;
    reads::<Recipe>(&all_mean(
        tea,
        &[
            "Dish: tea\nSteps:\n1. Boil\n2. Note: steep\n\nEnjoy!",
            "- **Dish**: tea\n- **Steps**:\n  - Boil\n  - Note: steep",
            "dish: tea\nsteps: [\"Boil\", \"Note: steep\"]",
            "```yaml\ndish: tea\nsteps:\n- Boil\n- 'Note: steep'\n```",
            "<dish>tea</dish>\n<steps>\n<step>Boil</step>\n<step>Note: steep</step>\n</steps>",
        ],
    ));
    reads::<Order>(&[(
        "parts:\n  - name: a\n    qty: 1\n  - name: b\n    qty: 2\ntotal: $1,200.50",
        r#"{"parts":[{"name":"a","qty":1},{"name":"b","qty":2}],"total":1200.5}"#,
    )]);
    reads::<Vec<Part>>(&all_mean(
        r#"[{"name":"a","qty":1},{"name":"b","qty":2}]"#,
        &[
            "- name: a\n  qty: 1\n- name: b\n  qty: 2",
            "Name: a\nQty: 1\n\nName: b\nQty: 2",
            "- name: a, qty: 1\n- name: b, qty: 2",
            "<parts><part><name>a</name><qty>1</qty></part><part><name>b</name><qty>2</qty></part></parts>",
        ],
    ));
    reads::<Vec<String>>(&[
        ("Tags:\n* one\n* two, three\n\nAnything else?", r#"["one","two, three"]"#),
        ("- see [1, 2]\n- two", r#"["see [1, 2]","two"]"#),
        ("Pros:\n- a\nCons:\n- b", "!ambiguous"),
        ("I cannot tag that.", "!no_answer"),
    ]);
    reads::<std::collections::BTreeMap<String, String>>(&[
        ("a: x\nb: y", r#"{"a":"x","b":"y"}"#),
        ("Sorry: I cannot do that.", "!no_answer"),
    ]);
}

#[test]
fn scalars_in_prose() {
    reads::<i32>(&[
        ("Stage 12 is next", "12"),
        ("The next state is -1.", "-1"),
        ("**2**", "2"),
        ("```json\n7\n```", "7"),
        ("Not 3, but 4.", "4"),
        ("3 + 4 makes \\boxed{7}", "7"),
        ("We tried 3 and 5. The answer is 1,200.", "1200"),
        ("For GPT4 it is 5", "5"),
        ("The answer is 5 \\ß", "5"),
        ("GPT4 says it is 5", "!no_answer"),
        ("2\n\nBecause 3 tests failed.", "2"),
        ("It is not 3.", "!no_answer"),
        ("More than 5.", "!no_answer"),
        ("Between 3 and 5", "!"),
        ("About 3-5", "!invalid"),
        ("It is 50%.", "!invalid"),
        ("Some 2 million", "!invalid"),
        ("Score: 7/10", "!"),
        ("Answer: 3 or 4", "!ambiguous"),
        ("It is 2.5", "!invalid"),
        ("Is it 4?", "!no_answer"),
        ("I do not know.", "!no_answer"),
        (r#"{"answer": "12", "step": 1}"#, "!ambiguous"),
        (r#"{"answer": "twelve", "step": 1}"#, "!invalid"),
    ]);
    reads::<bool>(&[
        ("No.", "false"),
        ("Yes, there is no fee.", "true"),
        ("The claim is false because of the date.", "false"),
        ("There is no way to tell.", "!no_answer"),
        ("That is not true.", "!no_answer"),
        ("No idea", "!no_answer"),
    ]);
    reads::<Mood>(&[
        ("Positive.", r#""positive""#),
        ("It is very positive overall", r#""very_positive""#),
        ("It isn't negative; I would call it neutral.", r#""neutral""#),
        ("Parts are negative, parts positive.\nAnswer: neutral", r#""neutral""#),
        ("The review is not positive.", "!no_answer"),
        ("I can't tell whether it is positive.", "!no_answer"),
        ("It is non-negative.", "!no_answer"),
        ("positively awful", "!no_answer"),
        ("\"positive\" | \"negative\" | \"neutral\"", "!"),
    ]);
    reads::<String>(&[
        ("<think>hm</think>\nUse {x} and [1, 2].", r#""Use {x} and [1, 2].""#),
        (r#""quoted""#, r#""quoted""#),
        (r#""A" and "B""#, r#""\"A\" and \"B\"""#),
        (r#"{"answer": "hi"}"#, r#""hi""#),
        ("```sh\nls\n```", r#""```sh\nls\n```""#),
        ("42", r#""42""#),
        ("42 is the answer", r#""42 is the answer""#),
        ("  ", "!no_answer"),
    ]);
}

#[test]
fn a_list_that_is_only_mentioned_is_no_answer() {
    reads::<Vec<f64>>(&[
        ("Scores lie in [0, 1], and I have none.", "!no_answer"),
        ("I need a list such as [1, 2, 3] to go on.", "!no_answer"),
        ("I can't sort [3, 1, 2] for you.", "!no_answer"),
        ("Scores lie in the range [0, 1]. Here they are: [0.2, 0.9]", "[0.2,0.9]"),
        ("It is [1, 2], not [2, 1].", "[1,2]"),
        ("Sorting results in [1, 2, 3], as you asked.", "[1,2,3]"),
        ("The ones that cannot be halved are [1, 3].", "[1,3]"),
    ]);
    reads::<Vec<String>>(&[(r#"I chose from ["red", "green", "blue"]: ["red"]"#, r#"["red"]"#)]);
}

#[test]
fn the_number_of_a_failure_is_no_answer() {
    reads::<u32>(&[
        ("Error 429: too many requests", "!no_answer"),
        ("HTTP 503 Service Unavailable", "!no_answer"),
        ("Rate limit exceeded. Try again in 20 seconds.", "!no_answer"),
        ("As of 2024, there is no data.", "!no_answer"),
        ("Please give me the text of chapter 3.", "!no_answer"),
        ("The user must try again, so stage 12 is next", "12"),
        ("Stage 2 is next because there is no data.", "2"),
    ]);
}

#[test]
fn an_optional_string_may_be_null_inside_an_object() {
    reads::<Option<String>>(&[(r#"{"answer": null}"#, "null"), (r#"{"answer": "hi"}"#, r#""hi""#), ("null", "null")]);
}

#[test]
fn a_reasoning_tag_that_is_spoken_of_is_text() {
    for text in [
        "The model ends with </think> and then answers.",
        "It stands between <think> and </think>.",
        "Cut the reply at \"</think>\" first.",
    ] {
        assert_eq!(String::from_llm_text(text).unwrap(), text);
    }
    reads::<u8>(&[
        ("<think>I close with </think> and say 3.</think>4", "4"),
        ("<think> It may be 3 </think> The answer is 4.", "4"),
        ("It may be 3. </think> The answer is 4.", "4"),
    ]);
}

#[test]
fn lines_that_end_in_a_carriage_return_alone() {
    let part = r#"{"name": "a\nb\n", "qty": 1}"#;
    for reply in ["name: |\n  a\n  b\nqty: 1\n", "```yaml\nname: |\n  a\n  b\nqty: 1\n```"] {
        reads::<Part>(&[(reply, part), (&reply.replace('\n', "\r"), part)]);
    }
}
