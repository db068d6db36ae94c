//! How much work a prompt asks for, judged from its wording.

use serde::Serialize;

use crate::words::is_unspaced;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Level {
    /// One agent, in one go.
    M,
    /// Steps that follow one another.
    L,
    /// Subtasks that can go on side by side.
    XL,
}

// Each cue is matched at the start of a word, or anywhere in Chinese.
const SHARED_OUT: &str = "parallel sub|parallel agent|parallel task|parallel workstream|independent task|\
    independent subtask|multiple agents|several agents|several subagents|multiple subagents|two agents|three agents|four agents|fan out|vários agentes|多个代理|\
    多个智能体|分头";
const AT_ONCE: &str = "in parallel|side by side|em paralelo|paralelamente|并行";
/// With one of these it is a program, and not the work on it, that is to be parallel.
const RUNNING: &str = "run |runs |execute|process |fetch|download|load |call |happen|handle |requests|queries|jobs|loop|thread|rodar|rode |laço|\
    运行|执行|处理|下载|请求|循环|线程|改成|改为|跑";
const WORK: &str = "tickets|tasks|subtasks|issues|tarefas|任务|工单";
const SEVERAL: &str = "and |these |those |all |both |each |every |two |three |four |five |six |\
    e |estes |estas |esses |essas |todos |todas |cada |dois |duas |três |和|、|这些|所有|个";
const BROAD: &str = "end-to-end|end to end|from scratch|entire |whole |across all|across every|\
    all the |all of |all our |all these|every |each of|batch|de ponta a ponta|do zero|inteir|todos os|\
    todas as|em lote|端到端|从零|整个|整套|所有|全部|批量";
const LARGE_THING: &str = "services|microservices|modules|packages|repos |repositories|codebase|monorepo|\
    tickets|issues|backlog|features|platform|system|application|product|serviços|módulos|pacotes|\
    repositórios|sistema|plataforma|tarefas|服务|模块|仓库|代码库|工单|系统|平台|项目";
const CHANGE: &str = "implement|build|migrat|rewrit|refactor|port |upgrad|convert|deliver|work through|\
    constru|migr|reescrev|refator|atualiz|实现|搭建|开发|构建|迁移|重写|重构|升级|完成";
const SEVERAL_STEPS: &str = "implement|refactor|migrat|debug|investigat|diagnos|root cause|redesign|\
    architect|research|audit|review|plan |step by step|then |after that|afterwards|finally|\
    refator|migr|depur|investig|planej|revis|passo a passo|depois|em seguida|\
    实现|重构|迁移|调试|排查|调研|审查|规划|然后|接着|最后|一步一步";
const QUESTION: &str = "what |why |when |where |which |who |how |is |are |does |explain |\
    o que |por que |como |qual |explique |什么|为什么|解释";

impl Level {
    pub fn of(prompt: &str) -> Self {
        let opening = &prompt[..prompt.floor_char_boundary(2_000)];
        let text = opening.split("```").step_by(2).collect::<String>().trim().to_lowercase() + " ";
        let has = |cues: &str| cues.split('|').any(|cue| mentions(&text, cue));
        let items = text.lines().filter(|line| is_item(line.trim_start())).count();
        // A Chinese character says about as much as its three bytes do in English.
        let is_long = text.len() > 400;
        if QUESTION.split('|').any(|cue| text.starts_with(cue)) && items < 2 {
            return if is_long { Self::L } else { Self::M };
        }
        let is_large = || items >= 5 || has(BROAD) && has(LARGE_THING);
        let is_divided = |sentence: &str| {
            let has = |cues: &str| cues.split('|').any(|cue| mentions(sentence, cue));
            has(AT_ONCE) && (has(WORK) || !has(RUNNING) && (items >= 2 || has(SEVERAL)))
        };
        let mut sentences = text.split_inclusive(['\n', '。']).flat_map(|line| line.split(". "));
        if has(SHARED_OUT) || sentences.any(is_divided) || has(CHANGE) && is_large() {
            Self::XL
        } else if items >= 2 || is_long || has(SEVERAL_STEPS) {
            Self::L
        } else {
            Self::M
        }
    }
}

fn mentions(text: &str, cue: &str) -> bool {
    let opens_word = |at: usize| !text[..at].ends_with(|c: char| c.is_ascii_alphabetic());
    text.contains(cue)
        && (cue.starts_with(is_unspaced) || text.match_indices(cue).any(|(at, _)| opens_word(at)))
}

fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.starts_with("- ")
        || line.starts_with("* ")
        || after_number.len() < line.len() && after_number.starts_with(['.', ')', '、'])
}

#[cfg(test)]
mod tests {
    use super::Level::{self, L, M, XL};

    #[test]
    fn follows_the_wording_in_three_languages() {
        for (prompt, level) in [
            ("fix the typo in the README", M),
            ("why do these jobs run in parallel?", M),
            ("run the tests in parallel", M),
            ("make this loop run in parallel", M),
            ("download all these files in parallel", M),
            ("sort the array in parallel", M),
            ("handle reads and writes in parallel", M),
            ("split this across three agents", XL),
            ("把这个循环改成并行", M),
            ("faça este laço rodar em paralelo", M),
            ("run these tickets in parallel", XL),
            ("do these in parallel:\n- add the flag\n- fix the docs", XL),
            ("add an end-to-end test for the login page", M),
            ("add a preview to the report", M),
            ("refactor the parser, then update its tests", L),
            ("do this:\n1. add the flag\n2. document it", L),
            ("先排查这个报错，然后补上测试", L),
            ("migrate all our services to Postgres 17", XL),
            ("build the API, the web client and the docs in parallel", XL),
            ("并行完成这五个模块", XL),
            ("implemente os três módulos em paralelo", XL),
        ] {
            assert_eq!(Level::of(prompt), level, "{prompt}");
        }
    }
}
