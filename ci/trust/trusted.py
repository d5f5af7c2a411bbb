"""The trusted path: the code in which a fault could cause a false "holds"."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A name stands for its .cpp and its .hpp.
PARTS: dict[str, str] = {
    "JSON reader": "certifier/json/{document,encoding,syntax,tape}",
    "Lowerings": "certifier/lower/* whg1/{builder,writer}",
    "Graph reader, rules and plan": "whg1/{cursor,graph,graph_rules,int_array,keys,layout,load,"
    "operators,pieces,plan,read_parameters,reader,types}",
    "Bounds": "bounds/* bounds/rules/*",
    "Digests and claims": "certifier/{blob,claims,manifest,set,sha256}",
    "Certificate": "certifier/certify report/{certificate,json_writer,verdict}",
    "Comparison": "certifier/check/{certificate,judge} "
    "certifier/check/certificate/{canonical,classes,differences,stated}",
    "Lone certificate": "certifier/check/certificate/{consistency,operator_keys,relations,wiring}",
    "Audit conditions": "certifier/audit/{conditions,judgement,limit,node_case,operand_conditions,"
    "requant_conditions,rounding,same_rounding,stated_conditions,sum_conditions,target}",
    "Integer half of a proof": "bounds/tight/*",
}


def expand(pattern: str) -> list[str]:
    """"a/{b,c}" as ["a/b", "a/c"]."""
    folder, brace, names = pattern.rstrip("}").partition("{")
    return [folder + name for name in names.split(",")] if brace else [pattern]


def trusted_files(root: Path = ROOT) -> dict[str, str]:
    """Each trusted file, relative to the root, with the name of its part."""
    files: dict[str, str] = {}
    for part, patterns in PARTS.items():
        for name in (name for pattern in patterns.split() for name in expand(pattern)):
            found = sorted(root.glob(f"{name}.[ch]pp"))
            if not found:
                raise SystemExit(f"error: ci/trust/trusted.py lists {name}, which does not exist")
            files.update({str(path.relative_to(root)): part for path in found})
    return files
