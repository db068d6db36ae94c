//! One pass over a ticket's lines, which knows the section that each stands in.

use super::criteria::{Criteria, Place};
use super::fields::{Field, Key, cells, field, fields};
use super::lines::{Kind, Line, ListItem, lines, list_item};
use super::{Document, front, values};
use crate::blockers::Declared;
use crate::status;

/// The level of a section that a line such as `**Blocked by:**` opens: below every heading.
const LABEL: usize = 7;

struct Reader<'a> {
    document: Document<'a>,
    criteria: Criteria,
    section: Key,
    level: usize,
    /// The acceptance section that a deeper one, such as `### Scope`, interrupts.
    outer_level: Option<usize>,
    section_is_empty: bool,
    after_blank: bool,
    /// The list field on the line before, which a wrapped line continues.
    wrapping: Option<(Field<'a>, usize)>,
    /// The keys of a table whose header names the fields.
    columns: Vec<Key>,
    headings: usize,
    /// The globs under a `Scope` heading; `None` once a line there has turned out to be prose.
    listed_scope: Option<Vec<String>>,
}

pub fn read(text: &str) -> Document<'_> {
    let (entries, body) = front::split(text);
    let mut document = Document::default();
    document.requirements.reserve(text.len());
    for entry in &entries {
        match Key::named(entry.name) {
            Key::Other => continue,
            key @ (Key::Status | Key::Labels) => {
                document.set(key, entry.value);
                continue;
            }
            Key::Title => document.title = Some(entry.text()),
            key => {
                let key = if key == Key::Dependencies { Key::Blockers } else { key };
                front::list(entry.value).for_each(|value| document.set(key, value));
            }
        }
        document.require(entry.value);
    }
    document.front = entries;
    document.blockers.iter_mut().for_each(|line| line.in_front_matter = true);
    let mut reader = Reader {
        document,
        criteria: Criteria::default(),
        section: Key::Other,
        level: 0,
        outer_level: None,
        section_is_empty: true,
        after_blank: true,
        wrapping: None,
        columns: Vec::new(),
        headings: 0,
        listed_scope: Some(Vec::new()),
    };
    let lines = lines(body);
    for (at, line) in lines.iter().enumerate() {
        let above_rule = lines.get(at + 1).is_some_and(|next| next.kind == Kind::Rule);
        reader.line(line, above_rule);
        reader.after_blank = line.kind == Kind::Blank;
    }
    reader.criteria.close();
    reader.document.scope.extend(reader.listed_scope.unwrap_or_default());
    if reader.document.route.is_some() && reader.document.scope.is_empty() {
        let reason = "gives a route but no `Scope` of paths or globs, so it will be planned";
        reader.document.problems.push(reason.to_owned());
    }
    Document { items: reader.criteria.items, ..reader.document }
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &Line<'a>, above_rule: bool) {
        match line.kind {
            Kind::Heading(level) => self.heading(level, line.text),
            _ if self.section == Key::Comments => {}
            Kind::Text => return self.text(line, above_rule),
            Kind::Code => {
                self.document.require(line.raw);
                self.criteria.add_code(line.raw);
                if matches!(self.section, Key::Scope | Key::Rewrites) {
                    self.document.set(self.section, line.text);
                }
            }
            Kind::Fence => self.criteria.end_code(),
            Kind::Comment if line.text.contains("AC:BEGIN") => {
                self.criteria.items.clear();
                self.enter(Key::Criteria, 0);
            }
            Kind::Comment if line.text.contains("AC:END") => self.enter(Key::Other, 0),
            Kind::Rule if !self.section_is_empty && self.section != Key::Criteria => {
                self.leave_field_section();
            }
            Kind::Blank if self.level == LABEL && !self.section_is_empty => {
                if self.section != Key::Criteria {
                    self.leave_field_section();
                }
            }
            Kind::Blank | Kind::Rule | Kind::Comment => {}
        }
        self.wrapping = None;
    }

    fn enter(&mut self, section: Key, level: usize) {
        self.criteria.close();
        if self.section == Key::Criteria && level > self.level && self.level != LABEL {
            self.outer_level = Some(self.level);
        }
        (self.section, self.level, self.section_is_empty) = (section, level, true);
        self.document.has_acceptance_heading |= section == Key::Criteria;
    }

    fn leave_field_section(&mut self) {
        match self.outer_level.take() {
            Some(level) => self.enter(Key::Criteria, level),
            None if self.section == Key::Other => {}
            None => self.enter(Key::Other, 0),
        }
    }

    fn heading(&mut self, level: usize, text: &'a str) {
        if self.section == Key::Comments && level > self.level {
            return;
        }
        self.headings += 1;
        let named = field(text).filter(|field| field.key != Key::Other && !field.value.is_empty());
        let key = named.map_or_else(|| Key::named(text), |field| field.key);
        // `# Comments` or `# Status: show it` is a fine title.
        let is_title = self.document.heading.is_none()
            && (level == 1 || self.headings == 1 && key == Key::Other)
            && !matches!(key, Key::Criteria | Key::Blockers)
            && (self.headings == 1 || key == Key::Other);
        self.outer_level = self.outer_level.filter(|outer| level > *outer);
        if is_title {
            let titled = named.filter(|field| field.key == Key::Title);
            self.document.heading = Some(titled.map_or(text, |field| field.value));
            self.enter(Key::Other, 0);
        } else if let Some(field) = named.filter(|_| !matches!(key, Key::Criteria | Key::Comments))
        {
            self.enter(Key::Other, level);
            self.document.set(key, field.value);
        } else if key != Key::Other {
            self.enter(key, level);
        } else if self.outer_level.is_some() {
            self.leave_field_section();
        } else if self.section == Key::Criteria && level > self.level {
            self.criteria.close();
        } else {
            self.enter(Key::Other, level);
        }
        if is_title || !matches!(key, Key::Comments | Key::Status | Key::Labels) {
            self.document.require(text);
        }
    }

    fn text(&mut self, line: &Line<'a>, above_rule: bool) {
        let item = list_item(line.text.trim_start_matches(['>', ' ']));
        let nested = self.criteria.open.is_some_and(|indent| line.indent > indent);
        let mut found = self.fields_of(line.text, above_rule);
        found.retain(|field| self.is_field(field, item.is_some(), nested));
        self.record(line.text, item.as_ref(), &found);
        let wrapping = self.wrapping.take();
        if !found.is_empty() {
            return found.into_iter().for_each(|field| self.field(field, line.indent));
        }
        let is_checkbox = item.as_ref().is_some_and(|item| item.tick.is_some());
        if let Some((field, indent)) = wrapping.filter(|_| !is_checkbox)
            && (line.indent > indent || field.value.ends_with([',', ';', '、', '，']))
        {
            self.list_line(field.key, line.text, item);
            self.wrapping = Some((Field { value: line.text, ..field }, indent));
            return;
        }
        let is_label = item.is_none()
            && !nested
            && line.text.starts_with("**")
            && field(line.text).is_some_and(|field| {
                !field.whole[..field.whole.len() - field.value.len()]
                    .contains(|digit: char| digit.is_ascii_digit())
            });
        if is_label && (self.level == LABEL || self.section == Key::Blockers) {
            self.leave_field_section();
        }
        match self.section {
            Key::Blockers | Key::Dependencies
                if nested || !is_checkbox || self.section == Key::Blockers =>
            {
                self.list_line(self.section, line.text, item);
            }
            Key::Scope | Key::Rewrites | Key::Labels if !is_checkbox => {
                self.list_line(self.section, line.text, item);
            }
            Key::Status | Key::Route | Key::Title if !is_checkbox => {
                self.list_line(self.section, line.text, item);
                self.leave_field_section();
            }
            _ => self.criterion_line(line, item, nested, is_label),
        }
        self.section_is_empty = false;
    }

    /// Inside a list of criteria, much that looks like a field is a criterion's own text.
    fn is_field(&self, field: &Field, is_item: bool, nested: bool) -> bool {
        let in_list = nested || is_item && self.section == Key::Criteria;
        let is_terse = |word: &str| word.len() == 1 || word.contains(['/', '.', '*']);
        match field.key {
            Key::Other => false,
            Key::Check | Key::Holds | Key::Observe if self.criteria.open.is_none() => false,
            Key::Check | Key::Holds => nested || !in_list || field.value.starts_with('`'),
            Key::Observe => true,
            Key::Comments | Key::DefinitionOfDone => !in_list && field.value.is_empty(),
            Key::Status => !nested && (!in_list || is_status(field.value)),
            Key::Blockers => !(nested || is_item && self.section == Key::Blockers),
            Key::Route | Key::Scope | Key::Rewrites => {
                !in_list || field.value.split(' ').all(is_terse)
            }
            _ => !in_list,
        }
    }

    fn fields_of(&mut self, text: &'a str, above_rule: bool) -> Vec<Field<'a>> {
        let columns = std::mem::take(&mut self.columns);
        if !text.starts_with('|') {
            return fields(text);
        }
        if !columns.is_empty() {
            let field = |(key, value)| Field { key, value, whole: value };
            return columns.into_iter().zip(cells(text)).map(field).collect();
        }
        let mut found = fields(text);
        if above_rule {
            let keys: Vec<_> = cells(text).map(Key::named).collect();
            let is_value = |cell: &str| {
                Key::named(cell) == Key::Other && is_status(cell)
                    || cell.contains(|digit: char| digit.is_ascii_digit())
            };
            if keys.iter().filter(|key| **key != Key::Other).count() > 1
                && !cells(text).any(is_value)
            {
                self.columns = keys;
                return Vec::new();
            }
            // A header such as `| Status | Meaning |` is no field.
            found.retain(|field| field.key != Key::Status || is_status(field.value));
        }
        found.retain(|field| !field.value.is_empty());
        found
    }

    /// Adds the line to the requirements, without its tick or status.
    fn record(&mut self, text: &str, item: Option<&ListItem>, found: &[Field]) {
        let is_progress = |key| matches!(key, Key::Status | Key::Labels | Key::Comments);
        if found.iter().any(|field| is_progress(field.key)) {
            let others = found.iter().filter(|field| !is_progress(field.key));
            others.for_each(|field| self.document.require(field.whole));
        } else if !(found.is_empty() && is_progress(self.section) && self.section_is_empty) {
            self.document.require(item.map_or(text, |item| item.text));
        }
    }

    fn field(&mut self, field: Field<'a>, indent: usize) {
        if field.key.is_proof() {
            return self.criteria.add_proof(field.key, field.value);
        }
        if field.value.is_empty() || field.key == Key::Criteria {
            self.enter(field.key, LABEL);
            if !field.value.is_empty() && !field.value.ends_with([':', '：']) {
                self.criteria.start(Place::Acceptance, indent, field.value);
            }
            return;
        }
        self.criteria.close();
        if self.level == LABEL || self.section == Key::Blockers && !self.section_is_empty {
            self.leave_field_section();
        }
        self.document.set(field.key, field.value);
        if matches!(field.key, Key::Blockers | Key::Dependencies | Key::Scope | Key::Rewrites) {
            self.wrapping = Some((field, indent));
        }
    }

    fn list_line(&mut self, key: Key, text: &'a str, item: Option<ListItem<'a>>) {
        let value = item.as_ref().map_or(text, |item| item.text);
        if key == Key::Scope && self.section == key && self.level != LABEL {
            match (&mut self.listed_scope, values::globs(value)) {
                (Some(listed), Some(globs)) => listed.extend(globs),
                _ => self.listed_scope = None,
            }
            return;
        }
        if !matches!(key, Key::Blockers | Key::Dependencies) {
            return self.document.set(key, value);
        }
        let continues = item.is_none() && !self.after_blank;
        let wraps_bullet =
            continues && self.document.blockers.last().is_some_and(|line| line.bullet);
        self.document.blockers.push(Declared {
            text: value.to_owned(),
            bullet: item.is_some() || wraps_bullet,
            ticked: item.as_ref().is_some_and(ListItem::ticked),
            continues,
            loose: key == Key::Dependencies,
            in_front_matter: false,
        });
    }

    fn criterion_line(
        &mut self,
        line: &Line,
        item: Option<ListItem>,
        nested: bool,
        is_label: bool,
    ) {
        let place = match self.section {
            Key::Criteria => Place::Acceptance,
            Key::DefinitionOfDone => Place::DefinitionOfDone,
            _ => Place::Loose,
        };
        let continues = nested || !self.after_blank && !is_label || self.criteria.awaits_command();
        match item {
            Some(item) if item.tick.is_some() => self.criteria.start(place, line.indent, item.text),
            Some(item) if nested => self.criteria.add_bullet(item.text),
            Some(item) if place == Place::Acceptance => {
                self.criteria.start(place, line.indent, item.text);
            }
            None if self.criteria.open.is_some() && continues => self.criteria.add_text(line.text),
            _ => self.criteria.close(),
        }
    }
}

fn is_status(value: &str) -> bool {
    status::state(status::word(value)).is_some()
}
