//! The dependency graph: each slice stands to the right of all that it builds on.

use std::collections::HashMap;

use hayward_run::state::State;

use super::slices::Section;
use crate::text::clip;
use crate::words::Tone;

/// The page's width, in which slices with no dependency are set in rows.
const WIDTH: usize = 976;
/// With more slices than this, a node shows only its id.
const MOST_CARDS: usize = 24;
const MOST_EDGES: usize = 3_000;
const TALLEST_COLUMN: usize = 20;

pub struct Graph {
    pub width: usize,
    pub height: usize,
    pub node_width: usize,
    pub node_height: usize,
    pub has_cards: bool,
    pub nodes: Vec<Node>,
    /// Path data.
    pub edges: Vec<String>,
}

pub struct Node {
    pub at: usize,
    pub x: usize,
    pub y: usize,
    pub tone: Tone,
    pub label: String,
    pub title: String,
    pub tooltip: String,
}

impl Graph {
    pub fn new(state: &State, sections: &[Section]) -> Self {
        let parents = parents(state);
        let sections = &sections[..parents.len()];
        let has_cards = parents.len() <= MOST_CARDS;
        let longest_id = sections.iter().map(|it| it.id.len()).max().unwrap_or(0).clamp(2, 12);
        let (node_width, node_height, gap_x, gap_y) =
            if has_cards { (208, 54, 46, 14) } else { (longest_id * 8 + 28, 24, 30, 8) };
        let (step_x, step_y) = (node_width + gap_x, node_height + gap_y);

        let mut places = vec![(0, 0); parents.len()];
        let (columns, loose) = columns(&parents);
        let mut bottom = 0;
        for (column, nodes) in columns.iter().enumerate() {
            for (row, node) in nodes.iter().enumerate() {
                places[*node] = (1 + column * step_x, 1 + row * step_y);
            }
            bottom = bottom.max(nodes.len() * step_y + gap_y);
        }
        let loose_step = if has_cards { step_x } else { node_width + gap_y };
        let in_a_row = (WIDTH - node_width) / loose_step + 1;
        for (at, node) in loose.iter().enumerate() {
            places[*node] = (1 + at % in_a_row * loose_step, 1 + bottom + at / in_a_row * step_y);
        }

        let edge = |(from, to): (usize, usize)| {
            let (x1, y1) = (places[from].0 + node_width, places[from].1 + node_height / 2);
            let (x2, y2) = (places[to].0.saturating_sub(2), places[to].1 + node_height / 2);
            let bend = gap_x / 2;
            if x2 > x1 && x2 - x1 <= gap_x {
                return format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + bend, x2 - bend);
            }
            // A longer edge runs between the rows, so that it seems to touch no other node.
            let (lane, turn) = (y1 + step_y / 2, x2 as isize - gap_x as isize);
            let (out, back) = (x1 + bend, turn + bend as isize);
            format!(
                "M{x1} {y1}C{out} {y1} {out} {lane} {} {lane}H{turn}C{back} {lane} {back} {y2} {x2} {y2}",
                x1 + gap_x
            )
        };
        let pairs = parents
            .iter()
            .enumerate()
            .flat_map(|(to, from)| from.iter().map(move |from| (*from, to)));
        let node = |(section, (x, y)): (&Section, &(usize, usize))| {
            let (mark, Section { id, title, standing, .. }) = (section.tone.mark(), section);
            let label = if has_cards {
                clip(&format!("{mark} {id} · {standing}"), 28)
            } else {
                clip(&format!("{mark} {id}"), longest_id + 2)
            };
            let tooltip = format!("{id} {title} · {standing}");
            Node {
                at: section.at,
                x: *x,
                y: *y,
                tone: section.tone,
                label,
                title: clip(title, 26),
                tooltip,
            }
        };
        Self {
            width: places.iter().map(|(x, _)| x + node_width + 2).max().unwrap_or(0),
            height: places.iter().map(|(_, y)| y + step_y).max().unwrap_or(0),
            node_width,
            node_height,
            has_cards,
            edges: pairs.take(MOST_EDGES).map(edge).collect(),
            nodes: sections.iter().zip(&places).map(node).collect(),
        }
    }
}

/// For each active slice, the positions of those that it builds on, accepted or not.
fn parents(state: &State) -> Vec<Vec<usize>> {
    let places: HashMap<_, _> = state.active().enumerate().map(|(at, it)| (&it.id, at)).collect();
    let of = |slice: &hayward_run::state::Slice| {
        let ticket = state.tickets.get(&slice.ticket).filter(|_| !slice.is_repair);
        let blockers =
            ticket.iter().flat_map(|ticket| ticket.blocked_by.iter().chain(&ticket.after));
        let slices = blockers.flat_map(|id| state.slices_of(id)).filter(|other| !other.is_repair);
        let ids = slices.map(|other| &other.id).chain(&slice.after).filter(|id| **id != slice.id);
        let mut parents: Vec<_> = ids.filter_map(|id| places.get(id).copied()).collect();
        parents.sort_unstable();
        parents.dedup();
        parents
    };
    state.active().map(of).collect()
}

/// The nodes that have an edge, column by column, and those that have none.
fn columns(parents: &[Vec<usize>]) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut children = vec![Vec::new(); parents.len()];
    for (child, parents) in parents.iter().enumerate() {
        parents.iter().for_each(|parent| children[*parent].push(child));
    }
    let (loose, linked): (Vec<_>, Vec<_>) =
        (0..parents.len()).partition(|at| parents[*at].is_empty() && children[*at].is_empty());
    let mut unplaced: Vec<_> = parents.iter().map(Vec::len).collect();
    let mut layer: Vec<_> = linked.iter().copied().filter(|at| unplaced[*at] == 0).collect();
    let (mut columns, mut rest) = (Vec::new(), linked.iter());
    loop {
        if layer.is_empty() {
            // What is left is in a cycle, or behind one, which is cut at its first node.
            let Some(first) = rest.find(|at| unplaced[**at] > 0) else { return (columns, loose) };
            unplaced[*first] = 0;
            layer.push(*first);
        }
        columns.extend(layer.chunks(TALLEST_COLUMN).map(<[usize]>::to_vec));
        // In their parents' order, which keeps most edges from crossing.
        for child in std::mem::take(&mut layer).iter().flat_map(|parent| &children[*parent]) {
            layer.extend((unplaced[*child] == 1).then_some(*child));
            unplaced[*child] = unplaced[*child].saturating_sub(1);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_node_has_one_place_and_only_a_cycle_leads_back() {
        let mut random = fastrand::Rng::with_seed(5);
        for round in 0..400 {
            let (count, has_cycles) = (random.usize(1..60), round % 2 == 0);
            let mut some = |at: usize| -> Vec<_> {
                let others = (0..count).filter(|other| *other < at || has_cycles && *other > at);
                others.filter(|_| random.usize(..count) == 0).collect()
            };
            let parents: Vec<_> = (0..count).map(&mut some).collect();
            let (columns, loose) = super::columns(&parents);
            let mut placed = [columns.concat(), loose].concat();
            placed.sort_unstable();
            assert!(placed.into_iter().eq(0..count));
            let column = |node| columns.iter().position(|column| column.contains(&node));
            let is_in_order = |at: usize| parents[at].iter().all(|it| column(*it) < column(at));
            assert!(has_cycles || (0..count).all(is_in_order));
        }
    }
}
