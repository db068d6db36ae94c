//! The tier table: which agent does which level of work.

use std::collections::BTreeMap;

use hayward_store::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const FILE: &str = "AGENTS.md";

pub const EXAMPLE: &str =
    "| Tier | Agent  |\n|------|--------|\n| t0   | claude |\n| t1   | claude |\n| t2   | claude |";

/// An agent with its model: one row of the table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Seat {
    pub agent: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
}

impl Seat {
    /// Names what a limit or a bad key applies to.
    pub fn label(&self) -> String {
        self.model
            .as_ref()
            .map_or_else(|| self.agent.clone(), |model| format!("{} {model}", self.agent))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tier {
    /// `None` for a row that only names a fallback.
    pub seat: Option<Seat>,
    pub fallback: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tiers(pub BTreeMap<String, Tier>);

impl Tiers {
    /// The tier's own seat, then those of its fallbacks.
    pub fn seats<'a>(&'a self, tier: &str) -> impl Iterator<Item = &'a Seat> {
        let next = |tier: &&Tier| self.0.get(tier.fallback.as_ref()?);
        // Fallbacks may form a ring.
        let chain = std::iter::successors(self.0.get(tier), next).take(self.0.len());
        chain.filter_map(|tier| tier.seat.as_ref())
    }

    pub fn all_seats(&self) -> impl Iterator<Item = &Seat> {
        self.0.values().filter_map(|tier| tier.seat.as_ref())
    }

    /// Reads the first table with the columns `Tier` and `Agent`. One in a code fence may be only
    /// an example, so it counts when there is no other.
    pub fn parse(markdown: &str) -> Result<Option<Self>> {
        let lines: Vec<_> = markdown.lines().collect();
        let (mut fenced, mut commented, mut headers) = (false, false, Vec::new());
        for (at, line) in lines.iter().enumerate() {
            fenced ^= line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
            commented |= !fenced && line.trim_start().starts_with("<!--");
            let names: Vec<_> = cells(line).iter().map(|cell| column(cell)).collect();
            if !commented && names.contains(&"tier") && names.contains(&"agent") {
                headers.push((fenced, at, names));
            }
            commented &= !line.contains("-->");
        }
        headers.into_iter().min().map(|(_, at, names)| Self::rows(&lines, at, &names)).transpose()
    }

    fn rows(lines: &[&str], header: usize, names: &[&str]) -> Result<Self> {
        let mut tiers = BTreeMap::new();
        let body =
            lines.iter().enumerate().skip(header + 1).filter(|(_, line)| !line.trim().is_empty());
        for (at, line) in body.take_while(|(_, line)| line.contains(BARS)) {
            if line.chars().all(|c| c.is_whitespace() || "|｜-–—:=>".contains(c)) {
                continue;
            }
            // After a blank line, a row above a rule is the head of another table.
            let is_rule =
                |line: &&str| line.contains("--") && !line.contains(char::is_alphanumeric);
            if lines.get(at + 1).is_some_and(is_rule) && lines[at - 1].trim().is_empty() {
                break;
            }
            let cells = cells(line);
            let cell = |name| {
                let text = cells.get(names.iter().position(|column| *column == name)?)?;
                let blank = ["", "-", "–", "—", "none", "n/a", "default", "无"]
                    .contains(&&*text.to_lowercase());
                (!blank).then(|| text.clone())
            };
            let tier_in = |name| Some(cell(name)?.split([' ', '(', '（']).next()?.to_lowercase());
            let Some(name) = tier_in("tier") else { continue };
            let effort = cell("effort").map(|effort| effort.to_lowercase());
            let seat = cell("agent").map(|agent| Seat { agent, model: cell("model"), effort });
            if tiers.insert(name.clone(), Tier { seat, fallback: tier_in("fallback") }).is_some() {
                return Err(Error::new(
                    "BAD_TIERS",
                    format!("{FILE}, line {}: a second row for {name}", at + 1),
                )
                .hint("keep one row for each tier"));
            }
        }
        Ok(Self(tiers))
    }
}

const BARS: [char; 2] = ['|', '｜'];

fn cells(line: &str) -> Vec<String> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
    let line = line.strip_prefix(BARS).unwrap_or(line);
    let is_markup = |c: char| "*`\"'“”\u{200b}".contains(c);
    line.split(BARS).map(|cell| cell.replace(is_markup, "").trim().to_owned()).collect()
}

fn column(heading: &str) -> &'static str {
    match heading.to_lowercase().trim_end_matches(':') {
        "tier" | "tiers" | "层级" | "档位" => "tier",
        "agent" | "agents" | "代理" | "智能体" => "agent",
        "model" | "模型" => "model",
        "effort" | "reasoning effort" | "推理强度" => "effort",
        "fallback" | "fall back" | "fall-back" | "备用" | "回退" => "fallback",
        _ => "",
    }
}
