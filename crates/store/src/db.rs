//! The SQLite database in the home, and its migrations.

use std::io::ErrorKind;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::{AtPath, Error, Home, Result};

/// Entry `n` takes the database from format `n` to `n + 1`.
const MIGRATIONS: &[&str] = &[concat!(
    include_str!("schema/gates.sql"),
    include_str!("schema/evidence.sql"),
    include_str!("schema/memory.sql"),
)];

pub const FILE: &str = "hayward.db";

/// Opens the database, making or migrating it first where needed.
pub fn open(home: &Home) -> Result<Connection> {
    let path = home.ensure("")?.join(FILE);
    let mut db = Connection::open(&path)?;
    db.busy_timeout(Duration::from_secs(30))?;
    let known = MIGRATIONS.len();
    if format(&db)? != known {
        let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Read again under the lock: another process may have migrated meanwhile.
        let found = format(&change)?;
        let due = MIGRATIONS.get(found..);
        for migration in
            due.ok_or_else(|| Error::newer_format(&path, found as u64, known as u64))?
        {
            change.execute_batch(migration)?;
        }
        change.pragma_update(None, "user_version", known as u32)?;
        change.commit()?;
    }
    Ok(db)
}

/// For a reader, which makes no database where there is none.
pub fn open_if_present(home: &Home) -> Result<Option<Connection>> {
    let path = home.root().join(FILE);
    path.try_exists().at(&path)?.then(|| open(home)).transpose()
}

fn format(db: &Connection) -> Result<usize> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let error = Error::new("DATABASE_ERROR", format!("{FILE} in Hayward's home: {cause}"))
            .hint("run `hayward doctor`");
        match cause.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => error.advised(ErrorKind::StorageFull),
            Some(ErrorCode::DatabaseBusy) => {
                error.hint("close the program that holds it, then repeat the command").retryable()
            }
            _ => error,
        }
    }
}
