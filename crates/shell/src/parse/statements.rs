//! The parser's statements become ours.

use std::sync::Arc;

use shuck_ast as ast;

use super::{Body, bodies, words};
use crate::syntax::{Assignment, Link, Node, Part, Redirect, Script, Value, Word};

/// The text that was parsed, and what was set aside from it.
#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a str, pub &'a [Body]);

impl Source<'_> {
    pub fn sequence(self, sequence: &ast::StmtSeq) -> Script {
        let nodes = sequence.iter().map(|statement| self.statement(statement));
        nodes.map(|node| self.statements_behind(&node).unwrap_or(node)).collect()
    }

    fn statements_behind(self, node: &Node) -> Option<Node> {
        let Node::Simple { words, .. } = node else { return None };
        let [Part::Bare(mark)] = &words.first()?[..] else { return None };
        let Part::Quoted(text) = self.set_aside(mark, bodies::MARK)? else { return None };
        Some(Node::Statements(text))
    }

    /// What `text` stands for, if it is the mark and a number.
    pub fn set_aside(self, text: &str, mark: &str) -> Option<Part> {
        let number: usize = text.strip_prefix(mark)?.trim_end().parse().ok()?;
        self.1.get(number)?.lock().ok()?.take()
    }

    fn statement(self, statement: &ast::Stmt) -> Node {
        let mut node = self.command(&statement.command);
        let found: Vec<_> =
            statement.redirects.iter().filter_map(|one| self.redirect(one)).collect();
        match &mut node {
            Node::Simple { redirects, .. } => *redirects = found,
            _ if found.is_empty() => {}
            _ => node = Node::Redirected(Box::new(node), found),
        }
        if statement.negated {
            node = Node::Not(Box::new(node));
        }
        match statement.terminator {
            Some(ast::StmtTerminator::Background(_)) => Node::Subshell(vec![node]),
            _ => node,
        }
    }

    fn command(self, command: &ast::Command) -> Node {
        match command {
            ast::Command::Simple(simple) => {
                let words =
                    std::iter::once(&simple.name).chain(&simple.args).map(|word| self.word(word));
                Node::Simple {
                    assignments: simple
                        .assignments
                        .iter()
                        .map(|one| self.assignment(one))
                        .collect(),
                    words: words.filter(|word| !word.is_empty()).collect(),
                    redirects: Vec::new(),
                }
            }
            ast::Command::Builtin(builtin) => {
                let (name, argument) = match builtin {
                    ast::BuiltinCommand::Break(it) => ("break", &it.depth),
                    ast::BuiltinCommand::Continue(it) => ("continue", &it.depth),
                    ast::BuiltinCommand::Return(it) => ("return", &it.code),
                    ast::BuiltinCommand::Exit(it) => ("exit", &it.code),
                };
                call(name, argument.iter().map(|word| self.word(word)))
            }
            ast::Command::Decl(declaration) => self.declaration(declaration),
            ast::Command::Binary(binary) => self.binary(binary),
            ast::Command::Compound(compound) => self.compound(compound),
            ast::Command::Function(function) => {
                let name = function.static_names().next().map(ToString::to_string);
                Node::Function(name.unwrap_or_default(), Arc::new(self.statement(&function.body)))
            }
            ast::Command::AnonymousFunction(function) => self.statement(&function.body),
        }
    }

    fn declaration(self, declaration: &ast::DeclClause) -> Node {
        let operands = declaration.operands.iter().filter_map(|operand| match operand {
            ast::DeclOperand::Assignment(assignment) => Some(Node::Simple {
                assignments: vec![self.assignment(assignment)],
                words: Vec::new(),
                redirects: Vec::new(),
            }),
            ast::DeclOperand::Dynamic(word) => Some(Node::Opaque(vec![self.word(word)])),
            ast::DeclOperand::Flag(_) | ast::DeclOperand::Name(_) => None,
        });
        Node::Group(operands.collect())
    }

    /// The parser nests a chain to the left; we keep it flat, so that its length costs no stack.
    fn binary(self, top: &ast::BinaryCommand) -> Node {
        let is_pipe = |op| matches!(op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll);
        let mut links = vec![top];
        let mut first = &top.left;
        while let ast::Command::Binary(inner) = &first.command
            && is_pipe(inner.op) == is_pipe(top.op)
            && !first.negated
            && first.redirects.is_empty()
        {
            links.push(inner);
            first = &inner.left;
        }
        let first = self.statement(first);
        let rest = links.iter().rev().map(|binary| {
            let link = if binary.op == ast::BinaryOp::Or { Link::Or } else { Link::And };
            (link, self.statement(&binary.right))
        });
        if is_pipe(top.op) {
            return Node::Pipeline(
                std::iter::once(first).chain(rest.map(|(_, node)| node)).collect(),
            );
        }
        Node::Chain(Box::new(first), rest.collect())
    }

    fn compound(self, compound: &ast::CompoundCommand) -> Node {
        use ast::CompoundCommand as C;
        let each = |name: &str, items: &[ast::Word], body| Node::For {
            name: name.to_owned(),
            items: items.iter().map(|word| self.word(word)).collect(),
            body: self.sequence(body),
        };
        let repeat = |condition, body| Node::While { condition, body: self.sequence(body) };
        match compound {
            C::If(it) => {
                let others = it.elif_branches.iter().map(|(condition, body)| (condition, body));
                let branches = std::iter::once((&it.condition, &it.then_branch)).chain(others);
                Node::If(
                    branches
                        .map(|(test, body)| (self.sequence(test), self.sequence(body)))
                        .collect(),
                    it.else_branch.as_ref().map(|body| self.sequence(body)).unwrap_or_default(),
                )
            }
            C::For(it) => {
                let name = it
                    .targets
                    .first()
                    .and_then(|target| target.name.as_deref())
                    .unwrap_or_default();
                match &it.words {
                    Some(items) => each(name, items, &it.body),
                    None => Node::For {
                        name: name.to_owned(),
                        items: vec![vec![words::variable("@", true)]],
                        body: self.sequence(&it.body),
                    },
                }
            }
            C::Foreach(it) => each(&it.variable, &it.words, &it.body),
            C::Select(it) => each(&it.variable, &it.words, &it.body),
            C::Repeat(it) => repeat(vec![Node::Opaque(vec![self.word(&it.count)])], &it.body),
            C::ArithmeticFor(it) => {
                let header = [&it.init_ast, &it.condition_ast, &it.step_ast].into_iter().flatten();
                repeat(
                    vec![Node::Opaque(header.map(|sum| self.arithmetic(sum)).collect())],
                    &it.body,
                )
            }
            C::While(it) => repeat(self.sequence(&it.condition), &it.body),
            C::Until(it) => repeat(
                vec![Node::Not(Box::new(Node::Group(self.sequence(&it.condition))))],
                &it.body,
            ),
            C::Case(it) => {
                let arm = |arm: &ast::CaseItem| {
                    (
                        arm.patterns.iter().map(|one| self.pattern(one)).collect(),
                        self.sequence(&arm.body),
                    )
                };
                Node::Case(self.word(&it.word), it.cases.iter().map(arm).collect())
            }
            C::Subshell(body) => Node::Subshell(self.sequence(body)),
            C::BraceGroup(body) => Node::Group(self.sequence(body)),
            C::Arithmetic(it) => {
                Node::Opaque(it.expr_ast.iter().map(|sum| self.arithmetic(sum)).collect())
            }
            C::Time(it) => {
                Node::Group(it.command.iter().map(|timed| self.statement(timed)).collect())
            }
            C::Conditional(it) => self.condition(&it.expression),
            C::Coproc(it) => Node::Subshell(vec![self.statement(&it.body)]),
            C::Always(it) => Node::Group(
                [&it.body, &it.always_body].map(|body| Node::Group(self.sequence(body))).into(),
            ),
        }
    }

    /// `[[ -d x ]]` becomes `test -d x`; of any other test only the commands in it are kept.
    fn condition(self, expression: &ast::ConditionalExpr) -> Node {
        use ast::{ConditionalExpr as E, ConditionalUnaryOp};
        match expression {
            E::Unary(it) if it.op == ConditionalUnaryOp::Not => {
                Node::Not(Box::new(self.condition(&it.expr)))
            }
            E::Unary(it) => match &*it.expr {
                E::Word(word) => {
                    call("test", [vec![Part::Bare(it.op.as_str().to_owned())], self.word(word)])
                }
                other => Node::Group(vec![self.condition(other), Node::Opaque(Vec::new())]),
            },
            E::Binary(it) => {
                let (mut sides, mut left) = (vec![&it.right], &it.left);
                while let E::Binary(inner) = &**left {
                    sides.push(&inner.right);
                    left = &inner.left;
                }
                let mut sides =
                    sides.into_iter().chain([left]).rev().map(|side| self.condition(side));
                if it.op == ast::ConditionalBinaryOp::And
                    && !matches!(&*it.left, E::Binary(_))
                    && let Some(first) = sides.next()
                {
                    let rest = sides.map(|side| (Link::And, side));
                    return Node::Chain(Box::new(first), rest.collect());
                }
                Node::Group(sides.chain([Node::Opaque(Vec::new())]).collect())
            }
            E::Parenthesized(it) => self.condition(&it.expr),
            E::Word(word) | E::Regex(word) => Node::Opaque(vec![self.word(word)]),
            E::Pattern(pattern) => Node::Opaque(vec![self.pattern(pattern)]),
            E::VarRef(_) => Node::Opaque(Vec::new()),
        }
    }

    fn assignment(self, assignment: &ast::Assignment) -> Assignment {
        let value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) if assignment.target.subscript.is_some() => {
                Value::Array(vec![self.word(word)])
            }
            ast::AssignmentValue::Scalar(word) => Value::Scalar(self.word(word)),
            ast::AssignmentValue::Compound(array) => Value::Array(
                array.elements.iter().map(|element| self.word(&element.value().word)).collect(),
            ),
        };
        let append = assignment.append || assignment.target.subscript.is_some();
        Assignment { name: assignment.target.name.to_string(), append, value }
    }

    fn redirect(self, redirect: &ast::Redirect) -> Option<Redirect> {
        use ast::RedirectKind as K;
        let mut word = match &redirect.target {
            ast::RedirectTarget::Heredoc(heredoc) => {
                return Some(Redirect::Text(self.heredoc(&heredoc.body)));
            }
            ast::RedirectTarget::Word(word) => self.word(word),
        };
        let is_stdout = redirect.fd.is_none_or(|fd| fd == 1);
        let is_descriptor = |word: &Word| match word.as_slice() {
            [Part::Bare(text)] => text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'),
            _ => true,
        };
        match redirect.kind {
            K::DupOutput if is_descriptor(&word) => None,
            K::Output | K::Clobber | K::OutputBoth | K::DupOutput => {
                Some(Redirect::Write { path: word, append: false, is_stdout })
            }
            K::Append => Some(Redirect::Write { path: word, append: true, is_stdout }),
            K::Input | K::ReadWrite => Some(Redirect::Read(word)),
            K::HereString => {
                word.push(Part::Quoted("\n".into()));
                Some(Redirect::Text(word))
            }
            K::DupInput | K::HereDoc | K::HereDocStrip => None,
        }
    }
}

fn call(program: &str, args: impl IntoIterator<Item = Word>) -> Node {
    let words = std::iter::once(vec![Part::Bare(program.to_owned())]).chain(args).collect();
    Node::Simple { assignments: Vec::new(), words, redirects: Vec::new() }
}
