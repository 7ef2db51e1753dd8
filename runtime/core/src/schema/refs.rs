//! Finds what a `$ref` leads to inside one document: by JSON Pointer, by `$id` or by anchor. Nothing is fetched.

use std::collections::HashMap;

use super::doc::Doc;
use super::error::SchemaError;
use super::keywords::holds_names;

/// A dynamic reference is a plain one where only one schema can answer to it.
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// Keywords whose value is data, however much it looks like a schema.
const DATA: [&str; 4] = ["const", "enum", "default", "examples"];

pub(super) struct Refs<'d> {
    root: &'d Doc,
    /// Schemas by their address, or by that of their resource with `#` and their anchor.
    named: HashMap<String, &'d Doc>,
    /// The address against which each holder of a reference resolves it.
    bases: HashMap<*const Doc, String>,
    /// The members of each object that holds schemas by name, such as `$defs`, which may have thousands.
    members: HashMap<(*const Doc, String), &'d Doc>,
    /// How many schemas have each dynamic anchor. That of `$recursiveAnchor` is empty.
    dynamic: HashMap<&'d str, usize>,
}

/// Whether a schema is of a draft in which an id beside a `$ref` does not count.
fn is_before_2019(root: &Doc) -> bool {
    let draft = root.get("$schema").and_then(Doc::text);
    draft.map_or(root.get("$defs").is_none(), |draft| draft.contains("draft-0"))
}

/// `reference`, which has no fragment, resolved against `base`.
fn joined(base: &str, reference: &str) -> String {
    let has_scheme = reference.find([':', '/']).is_some_and(|at| reference[at..].starts_with(':'));
    if has_scheme || reference.is_empty() {
        return if has_scheme { reference } else { base }.to_owned();
    }
    let host = base.find("://").map_or(0, |at| base[at + 3..].find('/').map_or(base.len(), |end| at + 3 + end));
    let mut path: Vec<&str> = if reference.starts_with('/') { Vec::new() } else { base[host..].split('/').collect() };
    path.pop();
    for word in reference.split('/').filter(|word| *word != ".") {
        if word == ".." { path.truncate(path.len().saturating_sub(1)) } else { path.push(word) }
    }
    format!("{}/{}", &base[..host], path.join("/").trim_start_matches('/'))
}

impl<'d> Refs<'d> {
    pub fn new(root: &'d Doc) -> Refs<'d> {
        let named = HashMap::from([(String::new(), root)]);
        let mut refs = Refs { root, named, bases: HashMap::new(), members: HashMap::new(), dynamic: HashMap::new() };
        refs.index(root, "");
        refs
    }

    fn index(&mut self, doc: &'d Doc, outer: &str) {
        doc.items().iter().for_each(|item| self.index(item, outer));
        let text = |keyword: &str| doc.get(keyword).and_then(Doc::text);
        let is_ignored = !outer.is_empty() && doc.get("$ref").is_some() && is_before_2019(self.root);
        let id = text("$id").or(text("id")).filter(|_| !is_ignored).unwrap_or("");
        let (address, fragment) = id.split_once('#').unwrap_or((id, ""));
        let base = joined(outer, address);
        if !address.is_empty() {
            self.named.entry(base.clone()).or_insert(doc);
        }
        for anchor in [Some(fragment).filter(|name| !name.is_empty()), text("$anchor"), text("$dynamicAnchor")] {
            self.named.extend(anchor.map(|anchor| (format!("{base}#{anchor}"), doc)));
        }
        if let Some(anchor) = text("$dynamicAnchor").or(doc.is_true("$recursiveAnchor").then_some("")) {
            *self.dynamic.entry(anchor).or_default() += 1;
        }
        if REFERENCES.iter().any(|keyword| text(keyword).is_some()) {
            self.bases.insert(doc, base.clone());
        }
        for (keyword, value) in doc.members().iter().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
            if !holds_names(keyword) {
                self.index(value, &base);
                continue;
            }
            for (name, schema) in value.members() {
                self.members.entry((value, name.clone())).or_insert(schema);
                self.index(schema, &base);
            }
        }
    }

    /// The schemas that `holder` refers to, each with the last word of its address.
    pub fn follow(&self, holder: &Doc) -> Result<Vec<(&'d Doc, String)>, SchemaError> {
        let written = REFERENCES.iter().filter_map(|keyword| Some((*keyword, holder.get(keyword)?.text()?)));
        let follow = |(keyword, reference): (&str, &str)| {
            let fail = |why| SchemaError::at(self.root, holder, format!("the `{keyword}` {reference:?} {why}"));
            self.target(holder, keyword, reference).map_err(fail)
        };
        written.map(follow).collect()
    }

    fn target(&self, holder: &Doc, keyword: &str, reference: &str) -> Result<(&'d Doc, String), &'static str> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if keyword != "$ref" && self.dynamic.get(fragment).is_some_and(|count| *count > 1) {
            return Err("has several anchors to choose from, which is not followed");
        }
        let base = joined(self.bases.get(&std::ptr::from_ref(holder)).map_or("", String::as_str), address);
        let resource = self.named.get(&base).ok_or("is remote; only what stands in this schema is followed")?;
        let found = match fragment.is_empty() || fragment.starts_with('/') {
            // Many schemas give their parts ids, and yet point from the root.
            true => self
                .pointed(resource, fragment)
                .or_else(|| self.pointed(self.root, fragment).filter(|_| address.is_empty())),
            false => self.named.get(&format!("{base}#{fragment}")).map(|doc| (*doc, fragment.to_owned())),
        };
        found.ok_or("leads nowhere")
    }

    fn pointed(&self, from: &'d Doc, pointer: &str) -> Option<(&'d Doc, String)> {
        let title = from.get("title").and_then(Doc::text).unwrap_or("Answer").to_owned();
        pointer.split('/').skip(1).try_fold((from, title), |(doc, _), word| {
            let name = pointer_word(word);
            let item = || name.parse().ok().and_then(|index: usize| doc.items().get(index));
            let indexed = self.members.get(&(doc, name.clone())).copied();
            Some((indexed.or_else(|| doc.get(&name)).or_else(item)?, name))
        })
    }
}

/// One word of a JSON Pointer in a URI fragment, with its escapes undone.
pub fn pointer_word(word: &str) -> String {
    let mut pieces = word.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).replace("~1", "/").replace("~0", "~")
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_join_as_urls_do() {
        for (base, reference, whole) in [
            ("http://a.example/x/y.json", "z.json", "http://a.example/x/z.json"),
            ("http://a.example/x/y.json", "../z.json", "http://a.example/z.json"),
            ("http://a.example/x/y.json", "/z", "http://a.example/z"),
            ("http://a.example", "./z", "http://a.example/z"),
            ("http://a.example/x", "urn:b", "urn:b"),
            ("urn:b", "", "urn:b"),
        ] {
            assert_eq!(super::joined(base, reference), whole);
        }
    }
}
