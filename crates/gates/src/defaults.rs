//! The rules that are built in, and the commands of Hayward's own that are never gated.

/// One rule a line: its id, its skill, and the groups that it covers. A group also covers the
/// names that continue it after `.` or `_`, so `linear` covers `linear_create_issue`.
const TABLE: &str = "\
skill-gates skill-gates skill-gates.set skill-gates.enable skill-gates.disable skill-gates.rm \
    skill-gates.reset skill-gates.import
skills hayward-skills skills.add skills.release skills.sync skills.update skills.rm skills.import \
    skills.trust skills.set skills.feedback skills.promote skills.demote skills.freeze \
    skills.unfreeze skills.disable skills.enable skills.grant skills.revoke
run afk-orchestrator run
ansible ansible ansible ansible-playbook ansible-galaxy ansible-vault
aws aws aws
azure azure az azure
cloudflare cloudflare wrangler cloudflare
docker docker docker docker-compose
gcloud gcloud gcloud gsutil
github github gh github
gitlab gitlab glab gitlab
helm helm helm
jira jira jira
kubernetes kubernetes kubectl kubernetes
linear linear linear
notion notion notion
postgres postgres psql pg_dump pg_restore postgres
prisma prisma prisma
pulumi pulumi pulumi
sentry sentry sentry sentry-cli
slack slack slack
stripe stripe stripe
supabase supabase supabase
terraform terraform terraform tofu terragrunt
vercel vercel vercel";

/// The first rules of the table cover Hayward's own commands, with skills that are built in.
const ACTIVE: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct DefaultRule {
    pub id: &'static str,
    pub skill: &'static str,
    /// It does nothing until a skill of that name exists.
    pub sleeps: bool,
    groups: &'static str,
}

pub fn all() -> impl Iterator<Item = DefaultRule> {
    TABLE.lines().enumerate().filter_map(|(row, line)| {
        let (id, rest) = line.split_once(' ')?;
        let (skill, groups) = rest.split_once(' ')?;
        Some(DefaultRule { id, skill, sleeps: row >= ACTIVE, groups })
    })
}

pub fn find(id: &str) -> Option<DefaultRule> {
    // Most ids are custom, and one search of the table says so.
    TABLE.contains(id).then(all)?.find(|default| default.id == id)
}

/// Those that cover a group. `is_own` says that it is one of Hayward's, since a program called
/// `run` is not `hayward run`.
pub(crate) fn covering(group: &str, is_own: bool) -> impl Iterator<Item = DefaultRule> {
    // Most programs are in no rule, and one search of the table says so.
    let stem = group.split(['.', '_']).next().unwrap_or(group);
    let candidates = TABLE.contains(stem).then(all).into_iter().flatten();
    candidates.filter(move |default| default.sleeps != is_own && default.covers(group))
}

impl DefaultRule {
    fn covers(&self, group: &str) -> bool {
        let mut rests = self.groups.split(' ').filter_map(|covered| group.strip_prefix(covered));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '_']))
    }

    /// What it covers, as the `--pattern` that would do the same.
    pub fn pattern(&self) -> String {
        let prefix = format!("{}.", self.id);
        let groups = self.groups.replace(&prefix, "").replace(' ', "|");
        match (self.groups.starts_with(&prefix), groups.contains('|')) {
            (true, _) => format!(r"^{}\.(?:{groups})$", self.id),
            (false, true) => format!("^(?:{groups})(?:[._]|$)"),
            (false, false) => format!("^{groups}(?:[._]|$)"),
        }
    }
}

/// Hayward's commands that inspect or load skills. Gating one could leave no way to load a skill.
pub(crate) fn is_exempt(own_group: &str) -> bool {
    matches!(own_group, "skills.show" | "skills.list" | "tools.list" | "sessions.visibility")
        || matches!(own_group.split('.').next(), Some("doctor" | "help"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_says_what_its_rule_covers() {
        let groups = TABLE.split_whitespace().flat_map(|g| [g.to_owned(), format!("{g}x")]);
        let groups: Vec<_> = groups.chain(["linear_create_issue".into()]).collect();
        for default in all() {
            let pattern = regex_lite::Regex::new(&default.pattern()).unwrap();
            for group in &groups {
                assert_eq!(pattern.is_match(group), default.covers(group), "{group} {default:?}");
            }
        }
    }

    #[test]
    fn active_rules_have_built_in_skills() {
        for default in all() {
            let built_in = hayward_skills::builtin::find(default.skill).is_some();
            assert_eq!(built_in, !default.sleeps, "{}", default.id);
        }
    }
}
