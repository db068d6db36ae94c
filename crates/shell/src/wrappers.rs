//! Programs that run another command: where that command begins, and where it runs.

use crate::{Args, Command, Mount, Place, join_path};

#[derive(Default)]
pub struct Inner {
    pub words: Vec<String>,
    /// The words are joined and given to a shell; with none, standard input is.
    pub is_script: bool,
    pub cwd: Option<String>,
    pub place: Option<Place>,
    /// `NAME=value` words before the command.
    pub settings: Vec<String>,
}

pub fn open(command: &Command) -> Option<Inner> {
    let (program, args) = (command.program(), command.args());
    // For each: the flags that take a value, the subcommand if any, and the operands to pass over.
    let (valued, subcommands, operands) = match program {
        "sudo" | "doas" | "pkexec" => ("u g h p C D R T U r t user group chdir prompt", "", 0),
        "env" | "cross-env" => ("u C S unset chdir split-string", "", 0),
        "command" if Args::leading(args, "").0.has("v V") => return None,
        "!" | "command" | "builtin" | "nohup" | "setsid" | "busybox" | "noglob" | "unbuffer"
        | "chronic" | "winpty" => ("", "", 0),
        "exec" => ("a", "", 0),
        "time" => ("f o format output", "", 0),
        "nice" | "ionice" => ("n c adjustment class classdata", "", 0),
        "stdbuf" => ("i o e", "", 0),
        "caffeinate" => ("t w", "", 0),
        "strace" | "ltrace" => ("e o p s u", "", 0),
        "xvfb-run" => ("n s e f", "", 0),
        "sshpass" => ("p f d", "", 0),
        "dotenv" => ("e f v c", "", 0),
        "timeout" | "gtimeout" => ("k s kill-after signal", "", 1),
        "taskset" | "chrt" | "gosu" | "su-exec" => ("", "", 1),
        "flock" => ("w E timeout", "", 1),
        "npx" | "pnpx" | "bunx" => ("p c package call", "", 0),
        "uvx" => ("p from with python", "", 0),
        "npm" => ("p c w C package call workspace prefix", "exec x", 0),
        "pnpm" | "yarn" | "bun" => return package_manager(args),
        "uv" => (
            "p with python project directory env-file extra group package with-requirements",
            "run",
            0,
        ),
        "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi" | "pipx" => {
            ("C e directory spec", "run", 0)
        }
        "conda" | "mamba" | "micromamba" => ("n p name prefix cwd", "run", 0),
        "bundle" | "rbenv" | "pyenv" | "asdf" | "composer" => ("", "exec", 0),
        "direnv" => ("", "exec", 1),
        "mise" | "doppler" | "op" | "infisical" | "dotenvx" | "aws-vault" | "chamber"
        | "railway" | "devbox" => {
            let runs =
                args.first().is_some_and(|word| matches!(word.as_str(), "run" | "exec" | "x"));
            return plain(after_dashes(args).unwrap_or(args.get(1..)?)).filter(|_| runs);
        }
        "nix" | "nix-shell" => {
            let at = args
                .iter()
                .position(|word| matches!(word.as_str(), "-c" | "--command" | "--run"))?;
            return Some(Inner { is_script: program == "nix-shell", ..plain(&args[at + 1..])? });
        }
        "watch" => return script(Args::leading(args, "n interval").1),
        "at" | "batch" => return Some(Inner { is_script: true, ..Inner::default() }),
        "tmux" => {
            let (verb, rest) = Args::leading(args, "L S f").1.split_first()?;
            let words = Args::leading(rest, "c e n s t x y").1;
            let runs = ["new", "split", "send"].iter().any(|start| verb.starts_with(start));
            let is_key = |word: &String| matches!(word.as_str(), "Enter" | "C-m");
            return script(words.split(is_key).next()?).filter(|_| runs);
        }
        "screen" => ("S c", "", 0),
        "su" | "runuser" | "script" => {
            let text = Args::parse(args, "c s u g command").value("c command");
            return text
                .map_or_else(|| plain(after_dashes(args)?), |text| script(&[text.to_owned()]));
        }
        "ssh" => {
            let valued = "b B c D E e F I i J L l m O o p Q R S W w";
            let (host, rest) = Args::leading(args, valued).1.split_first()?;
            let words = Args::leading(rest, valued).1.to_vec();
            return Some(Inner {
                words,
                is_script: true,
                place: Some(Place::Remote(host.clone())),
                ..Inner::default()
            });
        }
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => {
            return container(command);
        }
        "kubectl" | "oc" => {
            let operands = Args::parse(args, "n c namespace context container kubeconfig").operands;
            let ["exec" | "run" | "debug" | "rsh", pod, ..] = operands[..] else { return None };
            return elsewhere(pod, plain(after_dashes(args)?));
        }
        "heroku" if args.first()? == "run" => {
            return elsewhere(
                program,
                script(Args::leading(&args[1..], "a r s e app remote size env").1),
            );
        }
        "fly" | "flyctl" | "gcloud" | "vagrant" if args.iter().any(|word| word == "ssh") => {
            let text = Args::parse(args, "c C command").value("c C command")?;
            return elsewhere(program, script(&[text.to_owned()]));
        }
        _ if program.starts_with("python") => {
            let (flags, rest) = args.split_at(args.iter().position(|word| word == "-m")?);
            return plain(&rest[1..]).filter(|_| flags.iter().all(|flag| flag.starts_with('-')));
        }
        _ => return None,
    };
    let mut rest = args;
    let mut cwd = None;
    if !subcommands.is_empty() {
        let (flags, after) = Args::leading(args, valued);
        cwd = flags.value("C directory prefix");
        rest = after
            .split_first()
            .filter(|(word, _)| subcommands.split(' ').any(|name| name == *word))?
            .1;
    }
    let (flags, rest) = Args::leading(rest, valued);
    let rest = rest.get(operands..)?;
    let cwd =
        cwd.or(flags.value(if program == "sudo" { "D chdir" } else { "C chdir directory cwd" }));
    let inner = match (program, rest) {
        ("env", _) if flags.has("S split-string") => {
            script(&[&[flags.value("S split-string")?.to_owned()], rest].concat())
        }
        ("npx" | "npm", []) => script(&[flags.value("c call")?.to_owned()]),
        ("flock", [flag, text @ ..]) if flag == "-c" => script(text),
        ("uv", [script, ..]) if script == "-" || script.ends_with(".py") => {
            plain(&[&["python".to_owned()], rest].concat())
        }
        ("dotenv", [run, rest @ ..]) if run == "run" => plain(rest),
        ("npx" | "pnpx" | "bunx" | "uvx" | "npm", _) => package(rest),
        _ => plain(rest),
    };
    Some(Inner { cwd: cwd.map(str::to_owned), ..inner? })
}

fn plain(words: &[String]) -> Option<Inner> {
    let words = words.strip_prefix(&["--".to_owned()]).unwrap_or(words);
    let is_setting =
        |word: &&String| word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', ' ']));
    let (settings, words) = words.split_at(words.iter().take_while(is_setting).count());
    (!words.is_empty()).then(|| Inner {
        words: words.to_vec(),
        settings: settings.to_vec(),
        ..Inner::default()
    })
}

fn script(words: &[String]) -> Option<Inner> {
    (!words.is_empty()).then(|| Inner {
        words: words.to_vec(),
        is_script: true,
        ..Inner::default()
    })
}

fn elsewhere(name: &str, inner: Option<Inner>) -> Option<Inner> {
    Some(Inner { place: Some(Place::Remote(name.to_owned())), ..inner? })
}

fn after_dashes(args: &[String]) -> Option<&[String]> {
    Some(&args[args.iter().position(|word| word == "--")? + 1..])
}

/// `prisma@latest` runs `prisma`.
fn package(words: &[String]) -> Option<Inner> {
    let mut inner = plain(words)?;
    let name = &mut inner.words[0];
    name.truncate(name.rfind('@').filter(|at| *at > 0).unwrap_or(name.len()));
    if inner.words.get(1).is_some_and(|word| word == "--") {
        inner.words.remove(1);
    }
    Some(inner)
}

/// These run any installed program by name, so all but their own commands are opened.
fn package_manager(args: &[String]) -> Option<Inner> {
    let (flags, rest) = Args::leading(args, "C F dir cwd filter");
    let inner = match rest.first()?.as_str() {
        "exec" | "dlx" | "x" => package(Args::leading(&rest[1..], "p package").1),
        "add" | "install" | "remove" | "rm" | "unlink" | "link" | "run" | "test" | "patch"
        | "env" | "publish" | "npm" => None,
        _ => plain(rest),
    };
    Some(Inner { cwd: flags.value("C dir cwd").map(str::to_owned), ..inner? })
}

fn container(command: &Command) -> Option<Inner> {
    let global =
        "H c f p l host context config file project-name profile env-file project-directory";
    let mut is_compose = command.program().ends_with("compose");
    let (mut verb, mut rest) = Args::leading(command.args(), global).1.split_first()?;
    if verb == "compose" || verb == "container" {
        is_compose = verb == "compose";
        (verb, rest) = Args::leading(rest, global).1.split_first()?;
    }
    let valued = "e u w v p h l m env env-file user workdir volume mount name network net publish platform entrypoint \
        hostname label memory cpus gpus add-host link restart index volumes-from cap-add device shm-size pull tmpfs";
    let (flags, rest) = Args::leading(rest, valued);
    let (name, words) = rest.split_first()?;
    let place = match verb.as_str() {
        "run" if !is_compose => Place::Container(mounts(&flags, &command.cwd)),
        "run" | "exec" => Place::Remote(name.clone()),
        _ => return None,
    };
    let words: Vec<_> = flags
        .value("entrypoint")
        .map(str::to_owned)
        .into_iter()
        .chain(words.iter().cloned())
        .collect();
    Some(Inner {
        place: Some(place),
        cwd: flags.value("w workdir").map(str::to_owned),
        ..plain(&words)?
    })
}

fn mounts(flags: &Args, cwd: &str) -> Vec<Mount> {
    let short = flags.values("v volume").filter_map(|volume| {
        let mut fields = volume.split(':');
        Some((fields.next()?, fields.next()?))
    });
    let long = flags.values("mount").filter_map(|mount| {
        let field = |names: &[&str]| {
            mount
                .split(',')
                .filter_map(|field| field.split_once('='))
                .find(|(name, _)| names.contains(name))
        };
        Some((field(&["source", "src"])?.1, field(&["target", "dst", "destination"])?.1))
    });
    let mount = |(source, target): (&str, &str)| Mount {
        source: if source.starts_with('.') { join_path(cwd, source) } else { source.to_owned() },
        target: target.to_owned(),
    };
    short.chain(long).map(mount).collect()
}
