//! The one definition of what can be made again: build output, dependencies, caches and litter.

use std::path::Path;

/// Whether a path below a project is, or lies in, something that tools make again.
pub fn is_regenerable(relative: &Path, is_dir: bool) -> bool {
    // `src/build` is far more often a module than the output of one.
    let mut in_source = false;
    any_part(relative, is_dir, |name, is_dir| {
        in_source |= matches!(name, "src" | "lib" | "pkg" | "internal" | "cmd" | "scripts");
        is_made_by_tools(name, is_dir) || (is_dir && !in_source && is_usual_output(name))
    })
}

/// As [`is_regenerable`], for a path that git ignores, which settles the names that people use too.
pub fn is_regenerable_if_ignored(relative: &Path, is_dir: bool) -> bool {
    any_part(relative, is_dir, |name, is_dir| {
        is_made_by_tools(name, is_dir)
            || match is_dir {
                true => {
                    is_usual_output(name)
                        || matches!(
                            name,
                            "out"
                                | "bin"
                                | "obj"
                                | "vendor"
                                | "deps"
                                | "tmp"
                                | "temp"
                                | "cache"
                                | "log"
                                | "logs"
                                | "env"
                                | "site"
                                | "generated"
                        )
                }
                false => matches!(
                    extension(name),
                    "log"
                        | "tmp"
                        | "pid"
                        | "so"
                        | "a"
                        | "dylib"
                        | "dll"
                        | "exe"
                        | "map"
                        | "whl"
                        | "jar"
                        | "wasm"
                ),
            }
    })
}

/// Whether the name alone settles it, so that git need not be asked.
pub(crate) fn is_surely_regenerable(relative: &Path, is_dir: bool) -> bool {
    any_part(relative, is_dir, is_made_by_tools)
}

fn any_part(path: &Path, is_dir: bool, mut test: impl FnMut(&str, bool) -> bool) -> bool {
    let mut parts = path.iter().peekable();
    while let Some(part) = parts.next() {
        if part.to_str().is_some_and(|name| test(name, is_dir || parts.peek().is_some())) {
            return true;
        }
    }
    false
}

fn is_usual_output(name: &str) -> bool {
    matches!(name, "target" | "dist" | "build" | "coverage" | "venv")
}

fn is_made_by_tools(name: &str, is_dir: bool) -> bool {
    if !is_dir {
        return matches!(
            extension(name),
            "pyc" | "pyo" | "o" | "class" | "tsbuildinfo" | "gcda" | "gcno" | "profraw"
        ) || matches!(
            name,
            ".DS_Store"
                | "Thumbs.db"
                | ".coverage"
                | ".eslintcache"
                | ".stylelintcache"
                | "npm-debug.log"
                | "yarn-error.log"
        );
    }
    name.starts_with("cmake-build-")
        || matches!(extension(name), "egg-info" | "dist-info" | "dSYM")
        || matches!(
            name,
            "node_modules"
                | "bower_components"
                | "__pycache__"
                | "_build"
                | "htmlcov"
                | "Pods"
                | "DerivedData"
                | "CMakeFiles"
                | "zig-out"
                | "dist-newstyle"
                | "storybook-static"
                | "playwright-report"
                | "test-results"
                | "site-packages"
        )
        || matches!(
            name.strip_prefix('.').unwrap_or_default(),
            "cache"
                | "venv"
                | "tox"
                | "nox"
                | "eggs"
                | "pytest_cache"
                | "mypy_cache"
                | "ruff_cache"
                | "hypothesis"
                | "next"
                | "nuxt"
                | "output"
                | "svelte-kit"
                | "astro"
                | "angular"
                | "turbo"
                | "vite"
                | "parcel-cache"
                | "docusaurus"
                | "nyc_output"
                | "sass-cache"
                | "pnpm-store"
                | "gradle"
                | "dart_tool"
                | "build"
                | "stack-work"
                | "zig-cache"
                | "terraform"
                | "terragrunt-cache"
                | "ccache"
        )
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether a path below the user's home is in a cache that a tool fills again.
pub(crate) fn is_home_cache(relative: &Path) -> bool {
    const CACHES: &str = ".cache .npm .pnpm-store .yarn/cache .yarn/berry/cache .bun/install/cache .cargo/registry \
        .cargo/git .gradle/caches .m2/repository .ivy2/cache .nuget/packages .composer/cache .node-gyp .ccache go/pkg \
        .local/share/pnpm/store Library/Caches Library/Developer/Xcode/DerivedData";
    CACHES.split(' ').any(|cache| relative.starts_with(cache))
}
