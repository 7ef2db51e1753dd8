//! Compiles schemas to rules, keyword for keyword. What a shape cannot express is checked by a rule.

use std::collections::HashMap;

use super::conditions::in_words;
use super::doc::Doc;
use super::error::SchemaError;
use super::keywords::{self, Types};
use super::presence::Presence;
use super::refs::Refs;
use super::scalars::{Strings, count, numeric};
use super::shape::{Count, Demand, KeyRules, Numeric, RuleId};

/// A schema, or only one keyword of it.
type WantedRule<'d> = (&'d Doc, Option<&'static str>);

/// Schemas wait in a queue, so a long chain of references costs no stack.
#[derive(Default)]
pub(super) struct RuleQueue<'d> {
    wanted: Vec<WantedRule<'d>>,
    known: HashMap<(*const Doc, Option<&'static str>), RuleId>,
}

impl<'d> RuleQueue<'d> {
    pub fn of(&mut self, doc: &'d Doc) -> RuleId {
        self.of_part(doc, None)
    }

    pub fn of_part(&mut self, doc: &'d Doc, only: Option<&'static str>) -> RuleId {
        *self.known.entry((doc, only)).or_insert_with(|| {
            self.wanted.push((doc, only));
            self.wanted.len() - 1
        })
    }

    /// The demands of each rule that was asked for, and of those that they lead to.
    pub fn compile(
        mut self,
        root: &Doc,
        refs: &Refs<'d>,
        strings: &mut Strings<'_>,
    ) -> Result<Vec<Vec<Demand>>, SchemaError> {
        let mut compiled = Vec::new();
        while let Some(&(doc, only)) = self.wanted.get(compiled.len()) {
            keywords::check(doc, root)?;
            compiled.push(match only {
                Some(keyword) => self.union(doc, keyword).into_iter().collect(),
                None => self.demands(doc, refs, strings)?,
            });
        }
        Ok(compiled)
    }

    fn under(&mut self, doc: &'d Doc, keyword: &str) -> Option<RuleId> {
        doc.get(keyword).map(|schema| self.of(schema))
    }

    fn union(&mut self, doc: &'d Doc, keyword: &str) -> Option<Demand> {
        let arms = doc.get(keyword)?;
        let words = in_words(arms);
        let arms = arms.items().iter().map(|arm| self.of(arm)).collect();
        Some(Demand::Union { arms, exclusive: keyword == "oneOf", words })
    }

    /// Cheap demands come first, and last those that need to know what the others have looked at.
    fn demands(
        &mut self,
        doc: &'d Doc,
        refs: &Refs<'d>,
        strings: &mut Strings<'_>,
    ) -> Result<Vec<Demand>, SchemaError> {
        let mut demands = Vec::new();
        demands.extend(doc.is_true("nullable").then_some(Demand::NullPasses));
        demands.extend(Some(Types::of(doc)).filter(|types| *types != Types::ALL).map(Demand::Types));
        demands.extend(doc.get("const").map(|value| Demand::Values(vec![value.clone()])));
        demands.extend(doc.get("enum").map(|values| Demand::Values(values.items().to_vec())));
        let numeric = numeric(&[doc]);
        let textual = strings.textual(&[doc])?;
        if numeric.min.is_some() || numeric.max.is_some() || !numeric.multiple_of.is_empty() {
            demands.push(Demand::Number(Box::new(Numeric { width: None, ..numeric })));
        }
        demands.extend((!textual.free).then(|| Demand::Text(Box::new(textual))));
        self.of_objects(doc, strings, &mut demands)?;
        self.of_lists(doc, &mut demands);

        let referred = refs.follow(doc)?.into_iter().map(|(target, _)| target);
        let all = referred.chain(doc.get("allOf").into_iter().flat_map(Doc::items));
        demands.extend(all.map(|schema| Demand::Also(self.of(schema))));
        demands.extend(["anyOf", "oneOf"].into_iter().filter_map(|keyword| self.union(doc, keyword)));
        demands.extend(doc.get("not").map(|schema| Demand::Not(self.of(schema), in_words(schema))));
        if let Some(test) = self.under(doc, "if") {
            demands.push(Demand::Branch { test, then: self.under(doc, "then"), otherwise: self.under(doc, "else") });
        }
        demands.extend(self.under(doc, "unevaluatedProperties").map(Demand::OtherKeys));
        demands.extend(self.under(doc, "unevaluatedItems").map(Demand::OtherItems));
        Ok(demands)
    }

    fn of_objects(
        &mut self,
        doc: &'d Doc,
        strings: &mut Strings<'_>,
        demands: &mut Vec<Demand>,
    ) -> Result<(), SchemaError> {
        let members = |keyword: &str| doc.get(keyword).into_iter().flat_map(Doc::members);
        let required: Vec<String> = keywords::required(doc).map(str::to_owned).collect();
        let size = count(&[doc], "minProperties", "maxProperties");
        if !required.is_empty() || size != Count::ANY {
            let presence = Presence::new(required.len(), &Vec::from_iter(0..required.len()), &[], size);
            demands.push(Demand::Presence(required, presence));
        }
        let mut keys = KeyRules {
            named: members("properties").map(|(key, schema)| (key.clone(), self.of(schema))).collect(),
            patterns: Vec::new(),
            others: self.under(doc, "additionalProperties"),
            names: self.under(doc, "propertyNames"),
        };
        for (source, schema) in members("patternProperties") {
            keys.patterns.push((strings.pattern(doc, source)?, self.of(schema)));
        }
        if !keys.named.is_empty() || !keys.patterns.is_empty() || keys.others.or(keys.names).is_some() {
            demands.push(Demand::Keys(Box::new(keys)));
        }
        for (present, needed) in keywords::dependencies(doc) {
            match needed {
                Doc::List(needed) => {
                    let keys = [present.as_str()].into_iter().chain(needed.iter().filter_map(Doc::text));
                    let keys: Vec<String> = keys.map(str::to_owned).collect();
                    let dependent: Vec<(usize, usize)> = (1..keys.len()).map(|key| (0, key)).collect();
                    let presence = Presence::new(keys.len(), &[], &dependent, Count::ANY);
                    demands.push(Demand::Presence(keys, presence));
                }
                schema => demands.push(Demand::Beside(present.clone(), self.of(schema))),
            }
        }
        Ok(())
    }

    fn of_lists(&mut self, doc: &'d Doc, demands: &mut Vec<Demand>) {
        let size = count(&[doc], "minItems", "maxItems");
        demands.extend((size != Count::ANY).then_some(Demand::ItemCount(size)));
        demands.extend(doc.is_true("uniqueItems").then_some(Demand::Unique));
        let (prefix, item) = keywords::items(doc);
        if !prefix.is_empty() || item.is_some() {
            let prefix = prefix.iter().map(|schema| self.of(schema)).collect();
            demands.push(Demand::Items(prefix, item.map(|schema| self.of(schema))));
        }
        if let Some(schema) = doc.get("contains") {
            demands.push(Demand::Contains(self.of(schema), super::conditions::contained(doc), in_words(schema)));
        }
    }
}
