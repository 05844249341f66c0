# The 72 requirements of Agent Plugins 1.0.0, each with what shows that it is kept:
#   cases     some case of the loader suite cites its number
#   test      a test in this folder or in reference/agent_plugins/
#   contract  a contract for package authors, with its broken example
#   none      why no test applies
1: {rule: A claim of conformance covers every rule, test: test_every_requirement_is_accounted_for}
2: {rule: The manifest is plugin.json at the root, cases: true}
3: {rule: Links that stay inside are permitted, cases: true}
4: {rule: A relative path starts with ./ and stays inside, cases: true}
5: {rule: Arguments and variables are not judged as paths, cases: true}
6: {rule: An escaping manifest rejects the package, cases: true}
7: {rule: An escaping location disables its type, cases: true}
8: {rule: An escaping SKILL.md skips its skill, cases: true}
9: {rule: An escaping command or cwd skips its server, cases: true}
10: {rule: Any other escaping path is denied, cases: true, test: test_the_copy_has_what_is_inside_the_package_and_nothing_else}
11: {rule: The manifest is a JSON object, cases: true}
12: {rule: An unknown field is reported and means nothing, cases: true}
13: {rule: Any other violation is fatal, cases: true, test: test_a_rejected_package_or_a_switch_imports_nothing}
14: {rule: The schema identifier is canonical, cases: true}
15: {rule: No schema is downloaded, test: test_inspect_starts_writes_and_fetches_nothing}
16: {rule: An unsupported version is refused, cases: true}
17: {rule: That version is reported, test: test_a_rejection_names_each_bad_field_and_the_version}
18: {rule: The two required fields are present, cases: true}
19: {rule: The bad field is named, test: test_a_rejection_names_each_bad_field_and_the_version}
20: {rule: Metadata has its JSON types, cases: true}
21: {rule: The author is a closed object, cases: true}
22: {rule: Formats of metadata reject nothing, cases: true}
23: {rule: Authors use SemVer and SPDX, contract: agent-plugin.manifest.metadata}
24: {rule: The name has its form, cases: true}
25: {rule: Components come from fixed locations, cases: true}
26: {rule: An absent location is no error, cases: true}
27: {rule: Each location is of its kind, cases: true}
28: {rule: Other types of component are passed over, cases: true}
29: {rule: A skill is a direct child with a regular SKILL.md, cases: true}
30: {rule: Skills follow their format, cases: true}
31: {rule: An invalid skill is reported, cases: true}
32: {rule: Servers come from mcp.json alone, cases: true}
33: {rule: That file is a closed object, cases: true}
34: {rule: Its servers are an object, cases: true}
35: {rule: Its version is that of the manifest, cases: true}
36: {rule: An entry fits one closed variant, cases: true}
37: {rule: The command is one token, cases: true, contract: agent-plugin.mcp.entry}
38: {rule: A bare name is searched for, test: test_a_bare_name_is_looked_up_on_the_callers_path}
39: {rule: The command is not expanded or split, test: test_a_server_gets_exactly_what_is_declared}
40: {rule: Authors name bundled programs by path, contract: agent-plugin.mcp.launch}
41: {rule: The default cwd is the root, test: test_a_server_gets_exactly_what_is_declared}
42: {rule: The cwd has one of three forms, cases: true}
43: {rule: The cwd stays in the root that it named, cases: true, test: test_reload_and_unload_end_connections_and_keep_skills_and_data}
44: {rule: The URL is absolute and bare, cases: true}
45: {rule: HTTPS except on loopback, cases: true}
46: {rule: Headers are valid and unique, cases: true}
47: {rule: URLs and headers are not expanded, test: test_the_clients_headers_win_and_nothing_is_expanded}
48: {rule: Authors ship no secret, contract: agent-plugin.mcp.secrets}
49: {rule: The client's headers win, test: test_the_clients_headers_win_and_nothing_is_expanded}
50: {rule: Headers reach no other origin, test: test_a_redirect_is_followed_within_its_origin_alone}
51: {rule: One transport is supported, test: test_each_server_connects_on_its_own}
52: {rule: The other is too, test: test_the_clients_headers_win_and_nothing_is_expanded}
53: {rule: The declared transport is tried first, test: test_the_clients_headers_win_and_nothing_is_expanded}
54: {rule: An invalid or unsupported entry is skipped, cases: true, test: test_sse_is_validated_reported_and_skipped}
55: {rule: A failed connection stops nothing else, test: test_each_server_connects_on_its_own}
56: {rule: Skipped entries and failures are reported, cases: true, test: test_each_server_connects_on_its_own}
57: {rule: Client data sits under a reverse-domain name, contract: agent-plugin.manifest.ignored}
58: {rule: A client's namespace is stable and its own, none: This loader defines no extension and so has no namespace.}
59: {rule: Extensions that are no object are reported, cases: true}
60: {rule: Other namespaces are not validated, cases: true, test: test_an_extension_is_reported_and_not_validated}
61: {rule: A client reads its files from its namespace's folder, none: This loader implements no extension.}
62: {rule: A server gets both folders, test: test_a_server_gets_exactly_what_is_declared}
63: {rule: The data folder is writable and lasts, test: test_reload_and_unload_end_connections_and_keep_skills_and_data}
64: {rule: The environment is built in order, test: test_a_server_gets_exactly_what_is_declared}
65: {rule: Authors rely on no other variable, contract: agent-plugin.mcp.ambient}
66: {rule: Placeholders expand in three places, test: test_a_server_gets_exactly_what_is_declared}
67: {rule: Expansion is one pass, test: test_expansion_is_one_pass}
68: {rule: Nothing else expands, test: test_a_server_gets_exactly_what_is_declared}
69: {rule: An entry sets no reserved variable, cases: true}
70: {rule: Each release ships both schemas, none: It binds the specification's editors and no client or package.}
71: {rule: A client loads from a folder, cases: true}
72: {rule: An isolated failure leaves the rest loading, cases: true}
