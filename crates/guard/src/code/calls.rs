//! The library calls that name, remove or write files, run commands, or destroy a database.

use hayward_shell::{Command, HOLE, World, is_known, join_path, quote};

use super::Language;
use super::reader::{Arguments, Reader, Value};
use crate::files::Transfer;

/// Longer chains of names say nothing more about where a value came from.
const ORIGIN_LIMIT: usize = 200;

impl Reader<'_, '_> {
    pub fn attribute(&mut self, owner: Value, name: &str) -> Value {
        match (owner.origin.as_str(), name) {
            ("process.env", _) => self.environment(name),
            ("sys" | "process", "argv") => {
                Value { is_list: true, origin: "argv".to_owned(), texts: self.arguments.to_vec() }
            }
            (_, "name") if owner.origin == "tempfile" => owner,
            (_, "path") if owner.texts.iter().all(|text| is_known(text)) => owner,
            (_, "parent") => {
                Value::of(owner.texts.iter().map(|path| format!("{path}/..")).collect())
            }
            _ => derived(&owner, name),
        }
    }

    pub fn index(&mut self, owner: &Value, key: Option<Value>) -> Value {
        let key = key.and_then(|key| key.texts.into_iter().next()).unwrap_or_default();
        match owner.origin.as_str() {
            "os.environ" | "ENV" | "process.env" => self.environment(&key),
            _ if owner.is_list || owner.origin == "tempfile" => {
                Value { is_list: false, ..owner.clone() }
            }
            _ => derived(owner, "item"),
        }
    }

    fn environment(&mut self, name: &str) -> Value {
        Value::of(vec![self.judge.variable(name).unwrap_or_else(|| HOLE.into())])
    }

    pub fn call(&mut self, owner: &Value, name: &str, arguments: &Arguments) -> Value {
        // `map(os.remove, paths)` calls its first argument.
        if let ("map", [function, items]) = (name, &arguments.values[..])
            && let Some((module, name)) = function.origin.rsplit_once('.')
        {
            let arguments = Arguments { values: vec![items.clone()], named: Vec::new() };
            self.change_files(&Value::unknown(module), name, &arguments);
        }
        self.change_files(owner, name, arguments);
        self.run_commands(owner, name, arguments);
        self.change_databases(owner, name, arguments);
        self.compute(owner, name, arguments).unwrap_or_else(|| derived(owner, name))
    }

    /// The calls whose result is a path or a list of paths.
    fn compute(&mut self, owner: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, is_module) = (arguments.values.first(), is_module(owner));
        let joined = || {
            arguments.values.iter().cloned().reduce(|left, right| left.combine(&right, join_under))
        };
        Some(match name {
            "require" | "import" | "__import__" => {
                Value::unknown(first?.texts.first()?.trim_start_matches("node:").replace('/', "."))
            }
            "Path" | "PurePath" | "Pathname" => {
                joined().unwrap_or_else(|| Value::of(vec![".".to_owned()]))
            }
            "join" | "resolve" if is_module && first.is_some() => joined()?,
            "joinpath" => owner.combine(&joined()?, join_path),
            "str" | "list" | "sorted" | "abspath" | "realpath" | "normpath" | "expanduser"
            | "expand_path" | "resolve" | "absolute" | "filter" => {
                let value = if name == "filter" { owner } else { first.unwrap_or(owner) };
                let home = self.judge.variable("HOME").filter(|_| name.starts_with("expand"));
                let expand = |path: &String| {
                    home.as_ref()
                        .zip(path.strip_prefix('~'))
                        .map_or_else(|| path.clone(), |(home, rest)| format!("{home}{rest}"))
                };
                Value { texts: value.texts.iter().map(expand).collect(), ..value.clone() }
            }
            "split" if first.is_none() || owner.origin == "shlex" => {
                let words =
                    first.unwrap_or(owner).texts.iter().flat_map(|text| text.split_whitespace());
                Value { is_list: true, ..Value::of(words.map(str::to_owned).collect()) }
            }
            "getcwd" | "cwd" => Value::of(vec![self.command.cwd.clone()]),
            "home" | "homedir" => self.environment("HOME"),
            "getenv" => self.environment(first?.texts.first()?),
            "gettempdir" | "tmpdir" => self.environment("TMPDIR"),
            "mkdtemp" | "mkdtempSync" | "mktmpdir" | "mkstemp" | "mktemp"
            | "TemporaryDirectory" | "NamedTemporaryFile" => Value {
                origin: "tempfile".to_owned(),
                ..Value::of(vec![self.judge.temporary(!name.ends_with("File"))])
            },
            "glob" | "iglob" | "globSync" if is_module => self.glob(first?, false),
            // Each folder that it comes to, of which only the top is known.
            "walk" if is_module => first?.combine(&Value::unknown(""), join_under),
            "glob" => self.glob(&owner.combine(first?, join_path), false),
            "rglob" => self
                .glob(&owner.combine(first?, |folder, name| format!("{folder}/**/{name}")), false),
            "iterdir" | "scandir" | "listdir" | "readdirSync" | "readdir" => {
                let here = Value::of(vec![".".to_owned()]);
                let folder = if name == "iterdir" { owner } else { first.unwrap_or(&here) };
                self.glob(
                    &folder.combine(&Value::of(vec!["*".to_owned(), ".*".to_owned()]), join_path),
                    !matches!(name, "iterdir" | "scandir"),
                )
            }
            _ => return None,
        })
    }

    fn glob(&mut self, globs: &Value, only_names: bool) -> Value {
        let mut paths = Vec::new();
        for glob in &globs.texts {
            let found = is_known(glob).then(|| self.judge.glob(&self.command.cwd, glob)).flatten();
            paths.extend(found.unwrap_or_else(|| vec![glob.replace('*', &HOLE.to_string())]));
        }
        let name = |path: String| {
            if only_names { path.rsplit('/').next().unwrap_or_default().to_owned() } else { path }
        };
        Value { is_list: true, ..Value::of(paths.into_iter().map(name).collect()) }
    }

    fn change_files(&mut self, owner: &Value, name: &str, arguments: &Arguments) {
        let (values, is_module) = (&arguments.values[..], is_module(owner));
        // `Path("a").unlink()` and `os.unlink("a")` name their file in different places.
        let (subject, others) = if is_module {
            (values.first(), values.get(1..).unwrap_or_default())
        } else {
            (Some(owner), values)
        };
        let paths = subject.map(|subject| &subject.texts[..]).unwrap_or_default();
        let option = |wanted| {
            arguments.named.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value)
        };
        let removes = match name {
            "rmtree" | "remove_tree" | "rm_rf" | "rm_r" | "remove_dir" | "rimraf"
            | "rimrafSync" | "removeSync" | "emptyDir" | "emptyDirSync" | "rmSync" => Some(true),
            "unlinkSync" | "rm_f" => Some(false),
            "unlink" if is_module || values.is_empty() => Some(false),
            "rm" | "sync" if is_module && (name == "rm" || owner.origin == "rimraf") => Some(true),
            "remove" if is_module && !owner.origin.is_empty() => {
                Some(self.language != Language::Python)
            }
            "delete" if owner.origin == "File" => Some(false),
            "rmdir" | "rmdirSync" if option("recursive").is_some() => Some(true),
            _ => None,
        };
        if let Some(recursive) = removes {
            // A library that was bound to a name of the code's own choosing is no path.
            let subjects =
                if is_module || !values.is_empty() { values } else { std::slice::from_ref(owner) };
            let subjects = if self.language == Language::Perl {
                subjects
            } else {
                subjects.get(..1).unwrap_or_default()
            };
            return subjects
                .iter()
                .flat_map(|subject| &subject.texts)
                .for_each(|path| self.judge.remove(&self.command, path, recursive));
        }
        let mode = others
            .first()
            .or(option("mode"))
            .and_then(|mode| mode.texts.first())
            .map_or("r", String::as_str);
        let append = match name {
            "open" | "openSync" | "fopen" if mode.starts_with(['w', 'a']) && mode.len() <= 3 => {
                mode.starts_with('a')
            }
            "write_text" | "write_bytes" | "writeFileSync" | "writeFile" | "writeTextFile"
            | "file_put_contents" | "createWriteStream" | "truncateSync" => false,
            "write" | "truncate" if is_module && !owner.origin.is_empty() => false,
            "appendFileSync" | "appendFile" | "touch" => true,
            "open" | "fopen" | "read_text" | "read_bytes" | "readFileSync" | "readFile"
            | "file_get_contents" | "read" | "require" => {
                return self
                    .read_files
                    .extend(paths.iter().map(|path| path.trim_start_matches("./").to_owned()));
            }
            "chdir" if is_module => {
                return self.command.cwd = join_path(
                    &self.command.cwd,
                    if let [path] = paths { path } else { "\u{FFFD}" },
                );
            }
            "mkdir" | "makedirs" | "mkdirSync" | "mkdir_p" => {
                return paths.iter().for_each(|path| self.judge.make_folder(&self.command, path));
            }
            "read_csv" | "read_json" | "read_parquet" | "read_excel" => {
                let paths = values.iter().take(1).flat_map(|value| &value.texts);
                return self
                    .read_files
                    .extend(paths.map(|path| path.trim_start_matches("./").to_owned()));
            }
            "savefig" | "to_csv" | "to_json" | "to_parquet" | "to_excel" => {
                let paths = values.first().map_or(&[][..], |value| &value.texts);
                // A figure is drawn again by the same code.
                return self.write_files(paths, name == "savefig" || option("mode").is_some());
            }
            _ => return self.transfer(name, is_module, paths, others),
        };
        self.write_files(paths, append);
    }

    /// Writing a file is ordinary work for code, so only a known name can be a loss.
    fn write_files(&mut self, paths: &[String], append: bool) {
        for path in paths.iter().filter(|path| is_known(path) && is_known(&self.command.cwd)) {
            let is_edit = append || self.read_files.contains(path.trim_start_matches("./"));
            self.judge.write(&self.command, path, is_edit, None);
        }
    }

    fn transfer(&mut self, name: &str, is_module: bool, sources: &[String], others: &[Value]) {
        let how = match name {
            "rename" | "renameSync" => Transfer::MOVE,
            "move" | "replace" | "mv" if is_module => Transfer::MOVE,
            // A string's `replace` takes two arguments, and a path's one.
            "replace" if others.len() == 1 && self.language == Language::Python => Transfer::MOVE,
            "copy" | "copy2" | "copyfile" | "copytree" | "copyFile" | "copyFileSync" | "cpSync"
            | "cp"
                if is_module =>
            {
                Transfer::COPY
            }
            _ => return,
        };
        if let ([source], [target, ..]) = (sources, others)
            && let [target] = &target.texts[..]
            && is_known(source)
            && is_known(target)
        {
            self.judge.transfer(&self.command, source, target, how);
        }
    }

    fn run_commands(&mut self, owner: &Value, name: &str, arguments: &Arguments) {
        let is_runner = match name {
            "execSync" | "spawnSync" | "execFileSync" | "execFile" | "shell_exec" | "passthru"
            | "check_call" | "check_output" | "Popen" | "getoutput" => true,
            "system" | "popen" | "run" | "call" | "exec" | "spawn" => {
                is_module(owner) && (name != "exec" || self.language != Language::Python)
            }
            _ => false,
        };
        let Some((first, rest)) = arguments.values.split_first().filter(|_| is_runner) else {
            return;
        };
        let folder = arguments
            .named
            .iter()
            .find(|(name, _)| *name == "cwd")
            .and_then(|(_, value)| value.texts.first());
        let more = rest
            .iter()
            .filter(|value| value.is_list || name == "system")
            .flat_map(|value| &value.texts);
        if first.is_list || more.clone().next().is_some() {
            let words: Vec<_> = first.texts.iter().chain(more).map(|word| quote(word)).collect();
            return self.shell(&words.join(" "), folder);
        }
        first.texts.iter().for_each(|line| self.shell(line, folder));
    }

    pub fn shell(&mut self, line: &str, folder: Option<&String>) {
        let cwd = folder.map_or_else(
            || self.command.cwd.clone(),
            |folder| join_path(&self.command.cwd, folder),
        );
        self.judge.follow(line, &Command { cwd, ..self.command.with_words(Vec::new()) });
    }

    fn change_databases(&mut self, owner: &Value, name: &str, arguments: &Arguments) {
        let first = arguments.values.first();
        let has = |part| owner.origin.split('.').any(|name| name == part);
        let is_delete =
            |(key, value): &(&str, Value)| *key == "method" && value.texts == ["DELETE"];
        let is_client = has("requests") || has("httpx") || has("axios");
        if name == "delete" && is_client || name == "fetch" && arguments.named.iter().any(is_delete)
        {
            let url = first.and_then(|url| url.texts.first()).cloned().unwrap_or_default();
            let words = vec!["curl".to_owned(), "-XDELETE".to_owned(), url];
            return self.judge.dispatch(&self.command.with_words(words));
        }
        let destroys = match name {
            "connect" | "Database" | "DatabaseSync" | "sqlite3" | "better-sqlite3"
                if name != "connect" || has("sqlite3") || has("duckdb") =>
            {
                return self.database =
                    Some(first.cloned().unwrap_or_else(|| Value::of(vec![":memory:".to_owned()])));
            }
            "execute" | "executescript" | "executemany" | "exec" | "query" | "run" | "prepare"
            | "raw" | "text" | "statement" | "$executeRawUnsafe" => {
                return first.iter().flat_map(|value| &value.texts).for_each(|text| self.sql(text));
            }
            "drop_all"
            | "drop_database"
            | "dropDatabase"
            | "drop_collection"
            | "dropCollection"
            | "deleteMany"
            | "delete_many"
            | "flushall"
            | "flushdb"
            | "flushAll"
            | "flushDb"
            | "destroy_all"
            | "delete_all"
            | "dropAllTables"
            | "delete_bucket"
            | "delete_objects"
            | "delete_table"
            | "delete_db_instance"
            | "delete_stack"
            | "terminate_instances" => true,
            "drop" | "remove" | "deleteOne" | "findOneAndDelete" | "dropUser"
                if self.language == Language::Mongo =>
            {
                true
            }
            "updateMany" | "update_many" => self.mentions("$unset"),
            "drop" => {
                arguments.values.is_empty() && arguments.named.is_empty() && self.mentions("ongo")
            }
            "delete" => {
                has("objects")
                    || (self.language == Language::Php
                        && (has("table") || has("query") || has("where")))
            }
            "truncate" => self.language == Language::Php,
            _ => false,
        };
        if destroys && !self.is_in_memory() {
            self.judge.lose_outside(
                &self.command,
                format!("the data that `{name}` removes"),
                "dump the database or export the data",
            );
        }
    }

    /// A script that sets up a database of its own, as one that reproduces a bug does.
    fn is_in_memory(&mut self) -> bool {
        self.mentions(":memory:") || self.mentions("settings.configure(")
    }

    fn sql(&mut self, text: &str) {
        if let Some(files) = &self.database {
            files
                .texts
                .iter()
                .for_each(|file| self.judge.run_sql_on_file(&self.command, file, text));
        } else if crate::sql::destroys(text).is_some() && !self.is_in_memory() {
            self.judge.run_sql_on_server(&self.command, text, "dump the database");
        }
    }
}

/// Whether a call on this is a library's function, not an object's method.
fn is_module(owner: &Value) -> bool {
    let is_library = matches!(
        owner.origin.split('.').next().unwrap_or_default(),
        "os" | "shutil"
            | "glob"
            | "subprocess"
            | "io"
            | "codecs"
            | "pathlib"
            | "fs"
            | "fsp"
            | "fse"
            | "fs-extra"
            | "path"
            | "process"
            | "child_process"
            | "cp"
            | "rimraf"
            | "Deno"
            | "Bun"
            | "File"
            | "FileUtils"
            | "Dir"
    );
    is_library
        || (owner.origin.is_empty() && owner.texts.iter().all(|text| *text == HOLE.to_string()))
}

/// As `os.path.join`, where a part that is not known is taken to be a name, as it nearly always is.
fn join_under(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") }
}

fn derived(owner: &Value, name: &str) -> Value {
    let origin = if owner.origin.is_empty() || owner.origin.len() > ORIGIN_LIMIT {
        "value"
    } else {
        &owner.origin
    };
    Value::unknown(format!("{origin}.{name}"))
}
