//! The table `skill_gate_rules`: reading it, and each change that the commands make.

use hayward_store::{Error, Home, Project, Result, db, now_ms};
use rusqlite::types::Value;
use rusqlite::{Connection, TransactionBehavior};

use crate::defaults::{self, DefaultRule};
use crate::{Matcher, Rule};

const COLUMNS: &str = "project, id, skill, disabled, exempt, created_at, updated_at, pattern, \
    group_regex, tool, tool_prefix, tool_regex, command, command_prefix, command_regex, path";
const FIRST_MATCHER: usize = 7;

#[derive(Debug, Clone)]
pub struct Row {
    pub rule: Rule,
    pub global: bool,
    pub created_at: u64,
    pub updated_at: u64,
}

/// A default, a row, or a default with the row that overrides it.
#[derive(Debug, Clone)]
pub struct Entry {
    pub id: String,
    pub row: Option<Row>,
    pub default: Option<DefaultRule>,
}

impl Entry {
    /// The rule as it acts.
    pub fn merged(&self) -> Rule {
        let row = self.row.as_ref().map(|row| row.rule.clone());
        let mut rule = row.unwrap_or_else(|| Rule::new(&self.id));
        if let Some(default) = self.default.filter(|_| !rule.exempt) {
            rule.skill.get_or_insert_with(|| default.skill.to_owned());
            if !rule.matchers.has_group_pattern() {
                rule.matchers.set(Matcher::Pattern, Some(&default.pattern()));
            }
        }
        rule
    }

    /// It does nothing while its skill is missing, since nobody chose that skill.
    pub fn sleeps(&self) -> bool {
        let chosen =
            self.row.as_ref().is_some_and(|row| row.rule.skill.is_some() || row.rule.exempt);
        !chosen && self.default.is_some_and(|default| default.sleeps)
    }
}

/// The rules as one project sees them, where its own row hides a global one of the same id.
/// Changes go to that project, or to all if there is none.
pub struct Table<'a> {
    db: &'a Connection,
    project: &'a str,
}

/// Runs `work` as one transaction.
pub fn change<T>(
    home: &Home,
    project: Option<&Project>,
    work: impl FnOnce(&Table) -> Result<T>,
) -> Result<T> {
    let mut db = db::open(home)?;
    let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = work(&Table::new(&change, &project.map(Project::id).unwrap_or_default()))?;
    change.commit()?;
    Ok(done)
}

/// Every rule, by id. Makes no database where there is none.
pub fn entries(home: &Home, project: Option<&Project>) -> Result<Vec<Entry>> {
    let project = project.map(Project::id).unwrap_or_default();
    let rows = db::open_if_present(home)?.map(|db| Table::new(&db, &project).rows()).transpose()?;
    Ok(with_defaults(rows.unwrap_or_default()))
}

/// `rows` must be sorted by id.
fn with_defaults(rows: Vec<Row>) -> Vec<Entry> {
    let entry = |row: Row| Entry { id: row.rule.id.clone(), row: Some(row), default: None };
    let mut entries: Vec<_> = rows.into_iter().map(entry).collect();
    let configured = entries.len();
    for default in defaults::all() {
        match entries[..configured].binary_search_by(|entry| entry.id.as_str().cmp(default.id)) {
            Ok(at) => entries[at].default = Some(default),
            Err(_) => {
                entries.push(Entry { id: default.id.into(), row: None, default: Some(default) })
            }
        }
    }
    entries.sort_by(|a, b| a.id.cmp(&b.id));
    entries
}

pub fn not_found<'a>(id: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    Error::new("GATE_NOT_FOUND", format!("there is no rule {id:?}"))
        .hint("run `hayward skill-gates list`")
        .suggest(id, known)
}

impl<'a> Table<'a> {
    pub(crate) fn new(db: &'a Connection, project: &'a str) -> Self {
        Self { db, project }
    }

    /// By id.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let sql = format!("SELECT {COLUMNS} FROM skill_gate_rules WHERE project IN (?, '')");
        let mut query = self.db.prepare(&sql)?;
        let mut rows: Vec<_> = query.query_map([self.project], read)?.collect::<Result<_, _>>()?;
        // They come as two sorted runs, which SQLite would sort from scratch.
        rows.sort_by(|a, b| (&a.rule.id, a.global).cmp(&(&b.rule.id, b.global)));
        rows.dedup_by(|global, own| global.rule.id == own.rule.id);
        Ok(rows)
    }

    /// The row that applies, which may be a global one.
    pub fn row(&self, id: &str) -> Result<Option<Row>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM skill_gate_rules WHERE project IN (?, '') AND id = ? \
             ORDER BY project DESC"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        Ok(query.query_map([self.project, id], read)?.next().transpose()?)
    }

    /// The row that a change here would replace or delete.
    pub fn own_row(&self, id: &str) -> Result<Option<Row>> {
        Ok(self.row(id)?.filter(|row| row.global == self.project.is_empty()))
    }

    /// The row's rule, or a blank override for a default that has no row.
    pub fn rule(&self, id: &str) -> Result<Rule> {
        match self.row(id)? {
            Some(row) => Ok(row.rule),
            None if defaults::find(id).is_some() => Ok(Rule::new(id)),
            None => Err(not_found(id, with_defaults(self.rows()?).iter().map(|e| e.id.as_str()))),
        }
    }

    pub fn put(&self, rule: Rule) -> Result<Row> {
        let updated_at = now_ms();
        let created_at = self.own_row(&rule.id)?.map_or(updated_at, |row| row.created_at);
        let text = |text: Option<&str>| Value::from(text.map(str::to_owned));
        let fixed = [
            text(Some(self.project)),
            text(Some(&rule.id)),
            text(rule.skill.as_deref()),
            rule.disabled.into(),
            rule.exempt.into(),
            (created_at as i64).into(),
            (updated_at as i64).into(),
        ];
        let matchers = Matcher::ALL.map(|matcher| text(rule.matchers.get(matcher)));
        let places = ["?"; FIRST_MATCHER + Matcher::ALL.len()].join(", ");
        let sql = format!("INSERT OR REPLACE INTO skill_gate_rules ({COLUMNS}) VALUES ({places})");
        let values = rusqlite::params_from_iter(fixed.into_iter().chain(matchers));
        self.db.prepare_cached(&sql)?.execute(values)?;
        Ok(Row { rule, global: self.project.is_empty(), created_at, updated_at })
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        let sql = "DELETE FROM skill_gate_rules WHERE project = ? AND id = ?";
        self.db.execute(sql, [self.project, id])?;
        Ok(())
    }
}

fn read(row: &rusqlite::Row) -> rusqlite::Result<Row> {
    let text = |column| {
        let text = row.get_ref(column)?.as_str_or_null()?;
        Ok::<_, rusqlite::Error>(text.filter(|text| !text.trim().is_empty()))
    };
    let mut rule = Rule {
        id: row.get(1)?,
        skill: text(2)?.map(str::to_owned),
        disabled: row.get(3)?,
        exempt: row.get(4)?,
        ..Rule::default()
    };
    for matcher in Matcher::ALL {
        rule.matchers.set(matcher, text(FIRST_MATCHER + matcher as usize)?);
    }
    let time = |column| row.get::<_, i64>(column).map(|ms| ms as u64);
    Ok(Row { rule, global: text(0)?.is_none(), created_at: time(5)?, updated_at: time(6)? })
}
