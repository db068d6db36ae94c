//! Finds the tickets that wait for each other.

/// The strongly connected components that hold a cycle, by Kosaraju's two searches.
pub fn find(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|to| reversed[*to].push(from));
    }
    let mut seen = vec![false; edges.len()];
    let order: Vec<_> = (0..edges.len()).flat_map(|start| reach(edges, start, &mut seen)).collect();
    seen.fill(false);
    let mut cycles: Vec<_> =
        order.iter().rev().map(|start| reach(&reversed, *start, &mut seen)).collect();
    cycles.retain(|nodes| nodes.len() > 1 || nodes.iter().any(|node| edges[*node].contains(node)));
    cycles.iter_mut().for_each(|nodes| nodes.sort_unstable());
    cycles
}

/// The unseen nodes that `start` reaches, in post-order. A long chain must not overflow the stack.
fn reach(edges: &[Vec<usize>], start: usize, seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[start], true) {
        stack.push((start, edges[start].iter()));
    }
    while let Some((node, targets)) = stack.last_mut() {
        match targets.find(|next| !std::mem::replace(&mut seen[**next], true)) {
            Some(next) => stack.push((*next, edges[*next].iter())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}
