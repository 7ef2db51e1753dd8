//! Cuts an enum's schema into one schema of arguments for each variant.
//!
//! It works on what schemars gives, before the private keys are taken out, so that each piece keeps its field
//! order, aliases and validators.

use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::set::{Content, LONE_ARGUMENT, Style, Tagging, Tool};
use crate::Schema;
use crate::schema::keywords::{ALIASES, private};

/// Where the enum itself is put, for a variant that holds it again.
const WHOLE: &str = "ToolEnum";
const LONGEST_CHAIN: usize = 32;

#[derive(Clone)]
pub(super) struct Variant {
    pub tool: Tool,
    pub tagging: Tagging,
}

/// A variant before its schema is compiled.
struct Cut {
    tagging: Tagging,
    aliases: Vec<String>,
    description: String,
    arguments: Value,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn texts(list: &Value) -> Vec<&str> {
    items(list).iter().filter_map(Value::as_str).collect()
}

fn keys(schema: &Value) -> Vec<&str> {
    schema["properties"].as_object().into_iter().flat_map(|all| all.keys()).map(String::as_str).collect()
}

/// The strings that `schema` is fixed to.
fn names(schema: &Value) -> Vec<&str> {
    schema["const"].as_str().map_or_else(|| texts(&schema["enum"]), |name| vec![name])
}

fn resolved<'s>(root: &'s Value, schema: &'s Value) -> &'s Value {
    let target = |schema: &&'s Value| root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?);
    std::iter::successors(Some(schema), target).take(LONGEST_CHAIN).last().unwrap_or(schema)
}

fn is_object(root: &Value, schema: &Value) -> bool {
    resolved(root, schema)["type"] == "object"
}

fn alternatives(schema: &Value) -> Option<&[Value]> {
    schema.get("oneOf").or(schema.get("anyOf")).map(items)
}

/// The one name that `arm` has under `key`, itself or in each of its alternatives.
fn tag_value<'s>(arm: &'s Value, key: &str) -> Option<&'s str> {
    let of_alternatives = || {
        let mut all = alternatives(arm)?.iter().map(|inner| tag_value(inner, key));
        all.next()?.filter(|first| all.all(|name| name == Some(first)))
    };
    if let [name] = names(&arm["properties"][key])[..] { Some(name) } else { of_alternatives() }
}

fn first_keys(arm: &Value) -> Vec<&str> {
    alternatives(arm).and_then(<[Value]>::first).map_or_else(|| keys(arm), first_keys)
}

/// The style of the arms that have a name in them.
fn style(root: &Value, arms: &[&Value]) -> Style {
    let tells_apart = |key: &&str| {
        let mut seen = std::collections::HashSet::new();
        arms.iter().all(|arm| tag_value(arm, key).is_some_and(|name| seen.insert(name)))
    };
    let Some(tag) = arms.first().and_then(|arm| first_keys(arm).into_iter().find(tells_apart)) else {
        return Style::External;
    };
    // `{"tool": "read", "path": "a"}` has the layout of an adjacent tag too, so only an object proves one.
    let others: Vec<(&str, &Value)> = arms
        .iter()
        .flat_map(|arm| first_keys(arm).into_iter().filter(|key| *key != tag).map(|key| (key, &arm["properties"][key])))
        .collect();
    let is_one_key =
        others.iter().all(|other| other.0 == others[0].0) && arms.iter().all(|arm| arm.get("$ref").is_none());
    match others.iter().find(|other| is_one_key && is_object(root, other.1)) {
        Some((content, _)) => Style::Adjacent { tag: tag.to_owned(), content: (*content).to_owned() },
        None => Style::Internal { tag: tag.to_owned() },
    }
}

/// Takes the tag out of an arm. Its validators need the tag, and run later on the whole value.
fn remove_tag(arm: &mut Value, tag: &str) {
    let Some(keywords) = arm.as_object_mut() else { return };
    keywords.remove(private::CHECKS);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => drop(fields.remove(tag)),
            ("required" | private::ORDER, Value::Array(names)) => names.retain(|name| name != tag),
            ("oneOf" | "anyOf", Value::Array(arms)) => arms.iter_mut().for_each(|arm| remove_tag(arm, tag)),
            _ => {}
        }
    }
}

impl Cut {
    /// `content` is the schema of what the variant holds, and `named` the one that has its aliases.
    fn new(root: &Value, arm: &Value, style: &Style, name: &str, named: &Value, content: Option<&Value>) -> Cut {
        let described = [Some(arm), content, content.map(|content| resolved(root, content))];
        let description = described.into_iter().flatten().find_map(|schema| schema["description"].as_str());
        let (content, mut arguments) = match content.filter(|content| content["type"] != "null") {
            None => (Content::Nothing, json!({"type": "object", "properties": {}})),
            Some(fields) if matches!(style, Style::Internal { .. }) || is_object(root, fields) => {
                (Content::Fields, fields.clone())
            }
            Some(lone) => (
                Content::Lone,
                json!({"type": "object", "properties": {LONE_ARGUMENT: lone}, "required": [LONE_ARGUMENT]}),
            ),
        };
        if let Some(keywords) = arguments.as_object_mut() {
            keywords.retain(|keyword, _| !["description", "title", "$defs", ALIASES].contains(&keyword.as_str()));
        }
        let aliases =
            texts(named[ALIASES].get(name).unwrap_or(&named[ALIASES])).into_iter().map(str::to_owned).collect();
        let tagging = Tagging { name: name.to_owned(), style: style.clone(), content };
        Cut { tagging, aliases, description: description.unwrap_or_default().to_owned(), arguments }
    }

    /// The variants in one arm: several where it lists unit variants.
    fn of_arm(root: &Value, arm: &Value, style: &Style) -> Option<Vec<Cut>> {
        let cut = |name: &str, named: &Value, content: Option<&Value>| Cut::new(root, arm, style, name, named, content);
        Some(match (style, &keys(arm)[..]) {
            (Style::Untagged, _) => vec![cut(untagged_name(arm)?, &Value::Null, Some(arm))],
            (Style::External, []) => names(arm).into_iter().map(|name| cut(name, arm, None)).collect(),
            (Style::External, [name]) => vec![cut(name, &arm["properties"][name], arm["properties"].get(name))],
            (Style::External, _) => return None,
            (Style::Adjacent { tag, content }, _) => {
                vec![cut(tag_value(arm, tag)?, &arm["properties"][tag], arm["properties"].get(content))]
            }
            (Style::Internal { tag }, _) => {
                let mut fields = arm.clone();
                remove_tag(&mut fields, tag);
                vec![cut(tag_value(arm, tag)?, &arm["properties"][tag], Some(&fields))]
            }
        })
        .filter(|cuts| !cuts.is_empty())
    }

    /// Whether serde, which takes the first untagged variant that fits, could take this one for a call of `later`.
    fn shadows(&self, later: &Cut, root: &Value) -> bool {
        let (own, other) = (resolved(root, &self.arguments), resolved(root, &later.arguments));
        let could_have =
            |needs: &Value, has: &Value| texts(&needs["required"]).iter().all(|key| keys(has).contains(key));
        let is_shut_out = own["additionalProperties"] == false && !could_have(other, own);
        self.tagging.content == later.tagging.content && could_have(own, other) && !is_shut_out
    }
}

fn untagged_name(arm: &Value) -> Option<&str> {
    arm[private::VARIANT].as_str()
}

/// serde's `other` variant, which is no tool.
fn is_fallback(arm: &Value) -> bool {
    let is_other = |name: &Value| items(&name["anyOf"]).iter().chain([name]).any(|name| name[private::OTHER] == true);
    is_other(arm) || keys(arm).iter().any(|key| is_other(&arm["properties"][key]))
}

/// `variants` are the names of all variants.
fn cuts(root: &Value, variants: &[&str]) -> Result<Vec<Cut>, String> {
    let title = root["title"].as_str().unwrap_or("the type");
    // An untagged unit variant is null, and so has no arm of its own.
    let (whole, has_null) = match items(&root["anyOf"]) {
        [others, null] if *null == json!({"type": "null"}) => (others, true),
        _ => (resolved(root, root), false),
    };
    let arms = alternatives(whole).filter(|_| untagged_name(whole).is_none()).unwrap_or(std::slice::from_ref(whole));
    let arms = arms.iter().filter(|arm| !is_fallback(arm));
    let tagged: Vec<&Value> = arms.clone().filter(|arm| untagged_name(arm).is_none()).collect();
    let style = style(root, &tagged);
    let is_one_variant =
        untagged_name(whole).is_some() || (keys(whole).len() == 1 && whole["additionalProperties"] == false);
    let is_struct = whole["type"] == "object" && matches!(style, Style::External) && !is_one_variant;
    if is_struct {
        return Ok(vec![Cut::new(root, whole, &Style::Untagged, title, &Value::Null, Some(whole))]);
    }
    let confused = |later: &str, earlier: &str| {
        format!("serde could read a call of {later} as {earlier}, so {title} must not be untagged")
    };
    let mut all: Vec<Cut> = Vec::new();
    for arm in arms {
        let style = if untagged_name(arm).is_some() { &Style::Untagged } else { &style };
        let unnamed =
            || format!("the variants of {title} have no names in its schema; tools are an enum that derives LlmOutput");
        for cut in Cut::of_arm(root, arm, style).ok_or_else(unnamed)? {
            let mut untagged = all.iter().filter(|earlier| matches!(earlier.tagging.style, Style::Untagged));
            if let Some(earlier) = untagged.find(|earlier| earlier.shadows(&cut, root)) {
                return Err(confused(&cut.tagging.name, &earlier.tagging.name));
            }
            all.push(cut);
        }
    }
    let is_left = |name: &&str| has_null && all.iter().all(|cut| cut.tagging.name != *name);
    match variants.iter().copied().filter(is_left).collect::<Vec<_>>()[..] {
        [] => {}
        [unit] => all.push(Cut::new(root, &Value::Null, &Style::Untagged, unit, &Value::Null, None)),
        [earlier, later, ..] => return Err(confused(later, earlier)),
    }
    Ok(all)
}

/// Makes references to the root lead to [`WHOLE`]. True if there was one.
fn redirect(schema: &mut Value) -> bool {
    let is_reference = schema["$ref"] == "#";
    if is_reference {
        schema["$ref"] = format!("#/$defs/{WHOLE}").into();
    }
    let inner = match schema {
        Value::Object(members) => members.values_mut().map(redirect).filter(|found| *found).count(),
        Value::Array(items) => items.iter_mut().map(redirect).filter(|found| *found).count(),
        _ => 0,
    };
    is_reference || inner > 0
}

/// `arguments` with the definitions of `root`.
fn standing_alone(mut arguments: Value, mut root: Value) -> schemars::Schema {
    redirect(&mut arguments);
    let is_recursive = redirect(&mut root);
    let mut definitions = root.as_object_mut().and_then(|root| root.remove("$defs")).unwrap_or_else(|| json!({}));
    if is_recursive {
        definitions[WHOLE] = root;
    }
    arguments["$defs"] = definitions;
    arguments.try_into().unwrap_or_default()
}

/// The variants of the enum whose schema `make` gives.
pub(super) fn split(
    variants: &[&str],
    make: &dyn Fn(&mut SchemaGenerator) -> schemars::Schema,
) -> Result<Vec<Variant>, String> {
    let found = std::cell::OnceCell::new();
    Schema::generated(&|generator| {
        found.get_or_init(|| cuts(make(generator).as_value(), variants));
        true.into()
    });
    let compile = |cut: Cut| {
        // A schema may be made in several passes, and each must be cut from its own whole.
        let schema = Schema::generated(&|generator| {
            let root = make(generator).to_value();
            let all = cuts(&root, variants).unwrap_or_default();
            let own = all.into_iter().find(|other| other.tagging.name == cut.tagging.name);
            standing_alone(own.map_or_else(|| cut.arguments.clone(), |own| own.arguments), root)
        });
        Variant {
            tool: Tool { aliases: cut.aliases, ..Tool::new(&cut.tagging.name, cut.description, schema) },
            tagging: cut.tagging,
        }
    };
    Ok(found.into_inner().unwrap_or(Ok(Vec::new()))?.into_iter().map(compile).collect())
}
