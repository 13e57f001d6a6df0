//! `fusion_board_info` describes a board, a schematic or a library.
//!
//! `query` holds the arguments, and `reply` the result. Each kind of design has a file that fills
//! the result in, and `tables` builds the lists that boards and schematics have in common.

mod board;
mod library;
mod query;
mod reply;
mod schematic;
mod tables;

use adom_bridge_sdk::{Cx, Error, Result, Verb};
use adom_eagle::board::Board;
use adom_eagle::schematic::{Schematic, variants};
use adom_eagle::{Kind, Source};
use query::{Args, Query, Show};
use reply::Info;

use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let summary = "Read a board's parts, nets, traces, stack-up and errors, or a schematic or \
                   library, with Fusion closed.";
    let spec = spec("fusion_board_info", summary)
        .notes(
            "Millimetres, with y upwards. Copper layers have their classic numbers, with the \
             bottom as 16. Unrouted connections and errors are those that the file stores; \
             nothing is checked anew.",
        )
        .example(r#"{"filePath":"~/boards/amp.brd","part":"U1"}"#);
    Verb::new(spec, run)
}

async fn run(cx: Cx, args: Args) -> Result<Info> {
    let source = args.design.read(&cx, &Kind::ALL).await?;
    let query = Query::from(args);
    cx.blocking(move |_| describe(&source, &query)).await
}

fn describe(source: &Source, query: &Query) -> Result<Info> {
    let mut info = match source.kind {
        Kind::Board => board::describe(&Board::of(source)?, query),
        Kind::Schematic => schematic::describe(&Schematic::of(source)?, query)?,
        Kind::Library => library::describe(source.body(), query),
    };
    info.kind = source.kind.name();
    let wants_table = query.show != Some(Show::Summary);
    if wants_table && info.table.is_none() {
        let message = format!("A {} has nothing of that kind to `show`.", info.kind);
        return Err(Error::invalid(message));
    }

    if query.with_summary {
        let variants = variants(source.body());
        info.variants = variants.names.into_iter().map(str::to_owned).collect();
        info.current_variant = variants.chosen.map(str::to_owned);
    }
    Ok(info)
}
