//! `skill-gates set`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hayward_gates::{Matcher, Rule, delivery, table};
use hayward_skills::Library;
use hayward_store::Result;

use super::Reach;
use super::view::{self, RowView};
use crate::context::Context;
use crate::reply::{Reply, note, plain};

/// Add a rule, change one, or override a default. Matchers that are not given are kept
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skill-gates set issues github --command-prefix 'gh issue'
  hayward skill-gates set schema migrations --path 'db/migrate/**'
  hayward skill-gates set quick-look --exempt --command-prefix 'gh issue view'")]
pub struct Args {
    /// The rule: a new id, or a default's to override it
    id: String,
    /// The skill that matching calls need
    #[arg(required_unless_present = "exempt")]
    skill: Option<String>,
    /// Turn gates off for what this rule matches
    #[arg(long)]
    exempt: bool,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    matchers: MatcherArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Matchers (any one is enough)")]
pub struct MatcherArgs {
    /// A program's name, an MCP tool as `server_tool`, or a group of Hayward's such as `skills.add`
    #[arg(long, value_name = "REGEX")]
    pattern: Option<String>,
    /// The same as --pattern
    #[arg(long, value_name = "REGEX")]
    group_regex: Option<String>,
    /// The host's own name for a tool, in any case
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The first words of the host's name for a tool
    #[arg(long, value_name = "TEXT")]
    tool_prefix: Option<String>,
    /// The host's own name for a tool
    #[arg(long, value_name = "REGEX")]
    tool_regex: Option<String>,
    /// Any command in a shell line that has exactly these words
    #[arg(long, value_name = "WORDS")]
    command: Option<String>,
    /// Any command in a shell line that starts with these words
    #[arg(long, value_name = "WORDS")]
    command_prefix: Option<String>,
    /// The raw shell line, quoted text included
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    command_regex: Option<String>,
    /// A file that the call writes or edits
    #[arg(long, value_name = "GLOB")]
    path: Option<String>,
    /// Drop a matcher that the rule has
    #[arg(long, value_name = "MATCHER", hide_possible_values = true, value_parser = matcher_name())]
    unset: Vec<Matcher>,
}

fn matcher_name() -> impl TypedValueParser<Value = Matcher> {
    PossibleValuesParser::new(Matcher::ALL.map(Matcher::flag)).try_map(|name| {
        Matcher::ALL.into_iter().find(|matcher| matcher.flag() == name).ok_or("no such matcher")
    })
}

impl MatcherArgs {
    /// Sets the matchers that were given, and keeps the rule's others.
    pub fn apply(&self, rule: &mut Rule) {
        self.unset.iter().for_each(|matcher| rule.matchers.set(*matcher, None));
        for (matcher, given) in [
            (Matcher::Pattern, &self.pattern),
            (Matcher::GroupRegex, &self.group_regex),
            (Matcher::Tool, &self.tool),
            (Matcher::ToolPrefix, &self.tool_prefix),
            (Matcher::ToolRegex, &self.tool_regex),
            (Matcher::Command, &self.command),
            (Matcher::CommandPrefix, &self.command_prefix),
            (Matcher::CommandRegex, &self.command_regex),
            (Matcher::Path, &self.path),
        ] {
            if given.is_some() {
                rule.matchers.set(matcher, given.as_deref());
            }
        }
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let id = self.id.trim();
        let row = table::change(&context.home, self.reach.project(context).as_ref(), |table| {
            let mut rule = table.row(id)?.map_or_else(|| Rule::new(id), |row| row.rule);
            (rule.disabled, rule.exempt) = (false, self.exempt);
            rule.skill = self.skill.as_deref().map(|name| name.trim().to_owned()).or(rule.skill);
            self.matchers.apply(&mut rule);
            rule.validate()?;
            table.put(rule)
        })?;
        let text = match row.rule.skill.as_deref().filter(|_| !row.rule.exempt) {
            Some(skill) => format!("The rule {id} now needs the skill {skill}"),
            None => format!("The rule {id} now turns gates off for what it matches"),
        };
        let warnings = warn_of_absent_skills([&row.rule], &view::library(context));
        Ok(Reply::new(text).with("rule", RowView::from(row)).with("warnings", warnings))
    }
}

pub fn warn_of_absent_skills<'a>(
    rules: impl IntoIterator<Item = &'a Rule>,
    library: &Library,
) -> Vec<String> {
    let active = rules.into_iter().filter(|rule| !rule.exempt && !rule.disabled);
    let names: std::collections::BTreeSet<_> =
        active.filter_map(|rule| rule.skill.as_ref()).collect();
    let absences = names.into_iter().filter_map(|name| delivery::absence(name, library.find(name)));
    let warnings: Vec<_> = absences.map(|absence| plain(&absence)).collect();
    warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    warnings
}
