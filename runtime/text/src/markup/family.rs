//! One row for each model family. The rest of the crate sees only the columns, so a new family is a new row.

type Texts = &'static [&'static str];

/// An opener, and each text that may end what it opens.
pub type Stretch = (&'static str, Texts);

/// What one family writes. The columns below say what each field means.
struct Family {
    reasoning_tags: Texts,
    reasoning: &'static [Stretch],
    reasoning_ends: Texts,
    remarks: &'static [Stretch],
    leading_reasoning: &'static [Stretch],
    call_tokens: Texts,
    keyed_call_tokens: Texts,
    recipients: Texts,
    addressees: Texts,
    call_tags: Texts,
    special_call_tags: Texts,
    filler_tags: Texts,
    name_tags: Texts,
    argument_lists: Texts,
    argument_tags: Texts,
    key_and_value_tags: &'static [(&'static str, &'static str)],
    tag_prefixes: Texts,
    name_prefixes: Texts,
    name_suffixes: Texts,
    fillers: Texts,
    filler_tokens: Texts,
    id_tokens: Texts,
    name_keys: Texts,
    argument_keys: Texts,
    other_keys: Texts,
    call_lists: Texts,
    role_tokens: Texts,
    tokens: Texts,
    quotes: Texts,
    turn_ends: Texts,
    other_turns: Texts,
    own_turns: Texts,
    result_lines: &'static [(Stretch, &'static str)],
}

const NONE: Family = Family {
    reasoning_tags: &[],
    reasoning: &[],
    reasoning_ends: &[],
    remarks: &[],
    leading_reasoning: &[],
    call_tokens: &[],
    keyed_call_tokens: &[],
    recipients: &[],
    addressees: &[],
    call_tags: &[],
    special_call_tags: &[],
    filler_tags: &[],
    name_tags: &[],
    argument_lists: &[],
    argument_tags: &[],
    key_and_value_tags: &[],
    tag_prefixes: &[],
    name_prefixes: &[],
    name_suffixes: &[],
    fillers: &[],
    filler_tokens: &[],
    id_tokens: &[],
    name_keys: &[],
    argument_keys: &[],
    other_keys: &[],
    call_lists: &[],
    role_tokens: &[],
    tokens: &[],
    quotes: &[],
    turn_ends: &[],
    other_turns: &[],
    own_turns: &[],
    result_lines: &[],
};

/// The pair that most replies with reasoning start with.
pub const COMMONEST_REASONING: (&str, &str) = ("<think>", "</think>");

/// The tokens that stand for `<`, `</` and `>` in a family that spells its tags with them.
pub const SPELLED_BRACKETS: [&str; 3] = ["<|open|>", "<|close|>", "<|sep|>"];

/// Tags that stay themselves after a word and an underscore, as in `<longcat_think>`.
pub const DISTINCTIVE_TAGS: Texts = &["think", "thinking", "tool_call", "tool_calls", "arg_key", "arg_value"];

/// What the name of an unlisted token holds if it opens or closes reasoning.
pub const IN_REASONING_TOKENS: Texts = &["think", "thought", "reasoning"];

/// What it holds if it ends something.
pub const IN_CLOSING_TOKENS: Texts = &["end", "/", "close", "suffix", "stop", "eos", "eot", "eom"];

/// What starts a line of reasoning in a ReAct prompt.
pub const THOUGHT_LINE: &str = "Thought:";

const END_OF_CHANNEL: Texts = &["<|end|>", "<|start|>", "<|channel|>"];

const FAMILIES: &[Family] = &[
    // What prompts ask of any model.
    Family {
        reasoning_tags: &["think", "thinking", "reasoning", "thought", "scratchpad"],
        call_tags: &["tool_call", "tool_calls", "function_call", "function_calls", "function", "functions", "invoke"],
        name_tags: &["name", "tool_name", "function_name"],
        argument_lists: &["arguments", "parameters", "args", "params"],
        argument_tags: &["parameter", "param", "argument", "arg"],
        fillers: &["function", "call", "name", "json"],
        name_keys: &["name", "tool", "tool_name", "function", "function_name"],
        argument_keys: &["arguments", "parameters", "args", "input", "params", "tool_input"],
        other_keys: &["type", "id", "call_id", "index"],
        call_lists: &["tool_calls"],
        turn_ends: &["<|endoftext|>"],
        ..NONE
    },
    // ReAct prompts.
    Family {
        name_keys: &["action"],
        argument_keys: &["action_input"],
        result_lines: &[(("Observation:", &["Final Answer:"]), "Action Input:")],
        ..NONE
    },
    // ChatML: Qwen and SmolLM.
    Family {
        role_tokens: &["<|im_start|>"],
        turn_ends: &["<|im_end|>"],
        other_turns: &["<|im_start|>user", "<|im_start|>system", "<|im_start|>tool", "<tool_response>"],
        own_turns: &["<|im_start|>assistant", "</tool_response>"],
        ..NONE
    },
    // Llama 3 and 4.
    Family {
        call_tokens: &["<|python_tag|>", "<|python_start|>", "<|tool_call_start_id|>"],
        name_suffixes: &[".call"],
        role_tokens: &["<|start_header_id|>"],
        turn_ends: &["<|eot_id|>", "<|eot|>", "<|end_of_text|>"],
        other_turns: &["<|start_header_id|>user", "<|start_header_id|>system", "<|start_header_id|>ipython"],
        own_turns: &["<|start_header_id|>assistant"],
        ..NONE
    },
    // Mistral and Llama 2.
    Family {
        call_tokens: &["[TOOL_CALLS]"],
        filler_tokens: &["[ARGS]"],
        id_tokens: &["[CALL_ID]"],
        tokens: &["<s>"],
        turn_ends: &["</s>"],
        other_turns: &["[INST]", "[TOOL_RESULTS]"],
        own_turns: &["[/INST]", "[/TOOL_RESULTS]"],
        ..NONE
    },
    // DeepSeek.
    Family {
        call_tokens: &["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"],
        tag_prefixes: &["DSML"],
        special_call_tags: &["calls"],
        turn_ends: &["<｜end▁of▁sentence｜>"],
        other_turns: &["<｜User｜>", "<tool_result>"],
        own_turns: &["<｜Assistant｜>", "</tool_result>"],
        ..NONE
    },
    // gpt-oss, whose format is Harmony. Some servers strip its tokens and leave their words.
    Family {
        reasoning: &[("<|channel|>analysis", END_OF_CHANNEL)],
        remarks: &[("<|channel|>commentary<|message|>", END_OF_CHANNEL)],
        leading_reasoning: &[("analysis", &["assistantfinal", "assistantcommentary"])],
        recipients: &["to=functions."],
        name_prefixes: &["functions."],
        fillers: &["assistant", "commentary", "to", "final"],
        role_tokens: &["<|start|>", "<|channel|>", "<|constrain|>"],
        tokens: &["<|call|>"],
        turn_ends: &["<|return|>"],
        other_turns: &["<|start|>user", "<|start|>system", "<|start|>developer", "<|start|>functions."],
        own_turns: &["<|start|>assistant"],
        ..NONE
    },
    // Gemma, FunctionGemma and MedGemma.
    Family {
        reasoning: &[("<|channel>thought", &["<channel|>"]), ("<unused94>", &["<unused95>"])],
        reasoning_ends: &["<channel|>", "<unused95>"],
        call_tokens: &["<|tool_call>", "<start_function_call>"],
        role_tokens: &["<start_of_turn>"],
        tokens: &["<tool_call|>", "<end_function_call>", "<bos>"],
        quotes: &["<|\"|>", "<escape>"],
        turn_ends: &["<end_of_turn>", "<turn|>", "<eos>"],
        other_turns: &["<start_of_turn>user", "<|turn>user", "<|tool_response>", "<start_function_response>"],
        own_turns: &["<start_of_turn>model", "<|turn>model", "<tool_response|>", "<end_function_response>"],
        ..NONE
    },
    // Kimi.
    Family {
        reasoning: &[("◁think▷", &["◁/think▷"])],
        call_tokens: &["<|tool_call_begin|>", "<|tool_calls_section_begin|>"],
        special_call_tags: &["tools", "call"],
        turn_ends: &["<|end_of_msg|>"],
        other_turns: &["<|open|>message role=\"user\"", "<|open|>message role=\"tool\""],
        own_turns: &["<|open|>message role=\"assistant\"<|sep|>"],
        ..NONE
    },
    // GLM.
    Family { key_and_value_tags: &[("arg_key", "arg_value")], other_turns: &["<|observation|>"], ..NONE },
    // Phi and Zephyr.
    Family { other_turns: &["<|user|>", "<|system|>"], own_turns: &["<|assistant|>"], ..NONE },
    // LFM2.
    Family { call_tokens: &["<|tool_call_start|>"], ..NONE },
    // Command.
    Family {
        call_tokens: &["<|START_ACTION|>"],
        other_keys: &["tool_call_id"],
        turn_ends: &["<EOS_TOKEN>", "<|END_OF_TURN_TOKEN|>"],
        ..NONE
    },
    // MiniMax.
    Family {
        filler_tokens: &["]<]minimax[>["],
        tokens: &["]<]minimax[>["],
        turn_ends: &["[e~["],
        other_turns: &["]~b]user", "]~b]tool"],
        ..NONE
    },
    // Seed.
    Family {
        turn_ends: &["<seed:eos>"],
        other_turns: &["<seed:bos>user"],
        own_turns: &["<seed:bos>assistant"],
        ..NONE
    },
    // Muse.
    Family {
        reasoning: &[("<|start|>assistant to=self<|message|>", &["<|eom|>"])],
        leading_reasoning: &[("to=self<|message|>", &["<|eom|>"])],
        addressees: &["to=user<|message|>"],
        ..NONE
    },
    // Inkling.
    Family {
        reasoning: &[("<|content_thinking|>", &["<|end_message|>"])],
        call_tokens: &["<|content_invoke_tool_json|>", "<|content_invoke_tool_text|>"],
        turn_ends: &["<|content_model_end_sampling|>"],
        other_turns: &["<|message_user|>", "<|message_tool|>", "<|message_system|>"],
        own_turns: &["<|message_model|>"],
        ..NONE
    },
    // Hunyuan.
    Family { filler_tags: &["tool_sep"], ..NONE },
    // K2 Horizon.
    Family {
        filler_tags: &["arg_type"],
        turn_ends: &["<|ifm|im_end|>"],
        other_turns: &["<|ifm|im_start|>user"],
        own_turns: &["<|ifm|im_start|>assistant"],
        ..NONE
    },
    // Apertus.
    Family {
        reasoning: &[("<|inner_prefix|>", &["<|inner_suffix|>"])],
        reasoning_ends: &["<|inner_suffix|>"],
        call_tokens: &["<|tools_prefix|>"],
        keyed_call_tokens: &["<|tools_prefix|>"],
        turn_ends: &["<|assistant_end|>"],
        ..NONE
    },
    // What `ollama run` prints.
    Family { leading_reasoning: &[("Thinking...\n", &["...done thinking."])], ..NONE },
];

/// Makes each constant of one field of all the families, at compile time.
macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident: $cell:ty = $field:ident or $blank:expr;)*) => {$(
        $(#[$doc])*
        pub const $name: &[$cell] = &{
            const LENGTH: usize = {
                let mut row = 0;
                let mut length = 0;
                while row < FAMILIES.len() {
                    (row, length) = (row + 1, length + FAMILIES[row].$field.len());
                }
                length
            };
            let (mut cells, mut filled, mut row): ([$cell; LENGTH], usize, usize) = ([$blank; LENGTH], 0, 0);
            while row < FAMILIES.len() {
                let mut index = 0;
                while index < FAMILIES[row].$field.len() {
                    cells[filled] = FAMILIES[row].$field[index];
                    index += 1;
                    filled += 1;
                }
                row += 1;
            }
            cells
        };
    )*};
}

columns! {
    /// Names of tags, in angle or square brackets, around reasoning.
    REASONING_TAGS: &str = reasoning_tags or "";
    /// Reasoning between tokens.
    REASONING: Stretch = reasoning or ("", &[]);
    /// Tokens that end reasoning and nothing else, so that they do so where the prompt held the opener.
    REASONING_ENDS: &str = reasoning_ends or "";
    /// Remarks to the user before a call. An object right after the opener is a call that lacks its recipient.
    REMARKS: Stretch = remarks or ("", &[]);
    /// Reasoning whose opener is an ordinary word, and so counts only at the very start.
    LEADING_REASONING: Stretch = leading_reasoning or ("", &[]);
    /// Tokens that open a tool call.
    CALL_TOKENS: &str = call_tokens or "";
    /// Those of them after which a tool's name is the key of its arguments.
    KEYED_CALL_TOKENS: &str = keyed_call_tokens or "";
    /// What makes a call of a message, after its role or channel.
    RECIPIENTS: &str = recipients or "";
    /// What stands there in a message that is the answer.
    ADDRESSEES: &str = addressees or "";
    /// Tags around a tool call, or around several.
    CALL_TAGS: &str = call_tags or "";
    /// Ordinary words that are such a tag only where special tokens spell it.
    SPECIAL_CALL_TAGS: &str = special_call_tags or "";
    /// Tags in a call that say nothing of its name or its values.
    FILLER_TAGS: &str = filler_tags or "";
    /// Tags around a tool's name.
    NAME_TAGS: &str = name_tags or "";
    /// Tags around all the arguments of a call.
    ARGUMENT_LISTS: &str = argument_lists or "";
    /// Tags around one argument, whose name is an attribute.
    ARGUMENT_TAGS: &str = argument_tags or "";
    /// The tag around an argument's name, and the one around its value.
    KEY_AND_VALUE_TAGS: (&str, &str) = key_and_value_tags or ("", "");
    /// Words that stand between bars before a tag's name.
    TAG_PREFIXES: &str = tag_prefixes or "";
    /// What stands before a tool's name and is no part of it.
    NAME_PREFIXES: &str = name_prefixes or "";
    /// What stands after a tool's name and is no part of it.
    NAME_SUFFIXES: &str = name_suffixes or "";
    /// Words between a call's opener and its arguments that are not its name.
    FILLERS: &str = fillers or "";
    /// Tokens in square brackets that stand there too, or before each tag of a call.
    FILLER_TOKENS: &str = filler_tokens or "";
    /// Tokens that a call's id follows.
    ID_TOKENS: &str = id_tokens or "";
    /// In a call that is written as JSON, the keys of the tool's name.
    NAME_KEYS: &str = name_keys or "";
    /// The keys of its arguments.
    ARGUMENT_KEYS: &str = argument_keys or "";
    /// The other keys that it may have.
    OTHER_KEYS: &str = other_keys or "";
    /// The keys of a list of such calls.
    CALL_LISTS: &str = call_lists or "";
    /// Tokens that a word for a role or a channel follows.
    ROLE_TOKENS: &str = role_tokens or "";
    /// Special tokens that mean nothing to the reader, but may follow a finished value.
    TOKENS: &str = tokens or "";
    /// Tokens that open and close a string.
    QUOTE_TOKENS: &str = quotes or "";
    /// Tokens that end a turn.
    TURN_ENDS: &str = turn_ends or "";
    /// What opens a turn that is not the model's.
    OTHER_TURNS: &str = other_turns or "";
    /// What gives the word back to the model.
    OWN_TURNS: &str = own_turns or "";
    /// A tool's result that starts a line, and what must have stood before it.
    RESULT_LINES: (Stretch, &str) = result_lines or (("", &[]), "");
}

/// The first of `texts` that `rest` starts with.
#[inline]
pub fn starting(texts: &'static [&'static str], rest: &[u8]) -> Option<&'static str> {
    let second = rest.get(1)?;
    texts.iter().copied().find(|text| text.as_bytes()[1] == *second && rest.starts_with(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_holds_every_familys_cells() {
        assert_eq!(CALL_TOKENS.len(), FAMILIES.iter().map(|family| family.call_tokens.len()).sum::<usize>());
        assert!(CALL_TOKENS.contains(&"[TOOL_CALLS]") && CALL_TOKENS.contains(&"<|tool_call_start|>"));
    }

    #[test]
    fn what_is_searched_for_has_two_bytes() {
        let searched = [CALL_TOKENS, RECIPIENTS, TOKENS, TURN_ENDS, OTHER_TURNS, OWN_TURNS, FILLER_TOKENS, ID_TOKENS];
        assert!(searched.concat().iter().all(|text| text.len() > 1));
        assert_eq!(starting(TURN_ENDS, b"</s> and"), Some("</s>"));
        assert_eq!(starting(TURN_ENDS, b"<"), None);
    }
}
