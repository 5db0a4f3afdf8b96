use super::*;

/// The nodes that a path counts on, from its own upwards.
fn nodes(options: PathOptions, path: &str) -> Vec<String> {
    let (rules, mut key, mut nodes) = (PathRules::new(options).unwrap(), Vec::new(), Vec::new());
    if rules.write_key(path.as_bytes().into(), false, &mut KeyScratch::default(), &mut key).unwrap()
    {
        let visit = |node: &[u8]| {
            nodes.extend((!PathRules::is_hidden(node)).then(|| node.to_vec()));
            Ok::<_, ()>(())
        };
        rules.walk_up(&mut key, visit).unwrap();
    }
    nodes.into_iter().map(|node| String::from_utf8(node).unwrap()).collect()
}

#[test]
fn every_spelling_of_a_path_is_one_node() {
    for path in ["/a/b", "a/b", "//a//b/"] {
        assert_eq!(nodes(PathOptions::default(), path), ["/a/b", "/a", "/"]);
    }
}

#[test]
fn a_reversed_path_has_its_root_at_the_right() {
    let options = PathOptions { separator: Some(".".into()), reverse: true, ..Default::default() };
    assert_eq!(nodes(options, "www.example.org"), ["www.example.org", "example.org", "org", "."]);
}

#[test]
fn a_decoded_separator_stays_within_its_segment() {
    let options = PathOptions { decode: Some(Decode::Percent), ..Default::default() };
    assert_eq!(nodes(options, "/a%2Fb"), [r"/a\x2fb", "/"]);
}

#[test]
fn depths_limit_the_nodes_at_both_ends() {
    let options = PathOptions { min_depth: Some(1), max_depth: Some(2), ..Default::default() };
    assert_eq!(nodes(options, "/a/b/c/d"), ["/a/b", "/a"]);
}

#[test]
fn each_subtree_ends_at_its_own_top() {
    let under = ["/a", "/b/c/d", "/a/x"].map(String::from).into();
    let options = PathOptions { under, ..Default::default() };
    assert_eq!(nodes(options.clone(), "/a/x/y"), ["/a/x/y", "/a/x", "/a"]);
    assert_eq!(nodes(options.clone(), "/b/c/d/e"), ["/b/c/d/e", "/b/c/d"]);
    assert_eq!(nodes(options, "/b/c/dd"), [""; 0]);
}
