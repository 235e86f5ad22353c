import type { Edit, Span } from "../../core/edits.ts";
import { concernsUpgrade } from "../../spec/pypi-sdks.ts";
import { type Manifest, readEntry, type Requirement } from "./requirement.ts";

function lineEntry(text: string, span: Span, isOptional: boolean, canAdd = true): Requirement[] {
  const lead = text.slice(text.lastIndexOf("\n", span.start - 1) + 1, span.start);
  const indent = /^[\s-]*$/.test(lead) ? lead : "    ";
  const add = (entry: string): Edit => ({ ...span, end: span.start, text: `${entry}\n${indent}` });
  return readEntry(text, span, { isOptional, add: canAdd ? add : undefined });
}

function spansOf(file: string, text: string, pattern: RegExp, offset = 0): Span[] {
  return [...text.matchAll(pattern)].flatMap(({ indices }) => {
    const [start, end] = indices?.[1] ?? [];
    return start === undefined || end === undefined ? [] : [{ file, start: start + offset, end: end + offset }];
  });
}

/** The output of pip-compile, `uv export` and their like, which is locked again and not edited. */
export function isCompiled(text: string): boolean {
  return (
    /^#.*\b(auto-?generated (by|via)|pip-compile|uv (export|pip compile))\b/im.test(text) || text.includes("--hash=")
  );
}

export function readRequirementsText(file: string, text: string): Manifest {
  const isConstraints = /constraints[^/]*$/.test(file);
  const isOptional = isConstraints || /(dev|test|doc|lint)[^/]*$/.test(file);
  const spans = spansOf(file, text, /^[ \t]*(\w.*)$/dgm);
  const requirements = spans.flatMap((span) => lineEntry(text, span, isOptional, !isConstraints));
  // Nobody asks for pydantic's own core by name.
  const isFrozen = !isConstraints && /^pydantic[-_]core==/im.test(text);
  return { file, requirements, isFrozen };
}

export function readSetupCfg(file: string, text: string): Manifest {
  const lists = /^install_requires\s*[=:](.*(?:\n[ \t].*|\n(?=\n))*)|^\[options\.extras_require\]((?:\n(?!\[).*)*)/dgm;
  const requirements = [...text.matchAll(lists)].flatMap(({ 1: runtime, 2: extras, indices }) => {
    const offset = (indices?.[1] ?? indices?.[2])?.[0];
    const entries = runtime === undefined ? /^(?:[\w-]+[ \t]*=|[ \t])[ \t]*(\w.*)$/dgm : /^[ \t]*(\w.*)$/dgm;
    return spansOf(file, runtime ?? extras ?? "", entries, offset).flatMap((span) => {
      const extra = extras && [...text.slice(offset, span.start).matchAll(/^([\w-]+)[ \t]*=/gm)].at(-1)?.[1];
      return lineEntry(text, span, runtime === undefined).map((entry) => ({ ...entry, extra }));
    });
  });
  const [python] = spansOf(file, text, /^python_requires\s*[=:][ \t]*(.+)$/dgm);
  return {
    file,
    name: /^name\s*[=:][ \t]*(\S+)/m.exec(text)?.[1],
    requirements,
    python: python && { ...python, specifier: text.slice(python.start, python.end) },
  };
}

/** What concerns the upgrade in a conda environment file. */
export function readEnvironment(file: string, text: string): Manifest {
  const spans = spansOf(file, text, /^[ \t]*- +(\w.*)$/dgm);
  const entries = spans.flatMap((span) => lineEntry(text, span, false));
  return { file, requirements: entries.filter(({ name }) => concernsUpgrade(name)) };
}

/** The same of a Dockerfile's `pip install`. A range needs quotes there, so the whole word is written anew. */
export function readDockerfile(file: string, text: string): Manifest {
  const commands = [...text.matchAll(/\bpip3? install\b(?:[^\n\\&;]|\\\n?)*/g)];
  const word = /(?<=\s)(["']?[a-zA-Z][\w.-]*(?:\[[\w,]*\])?(?:[<>=~][^\s"']*)?["']?)(?=\s|$)/dg;
  const requirements = commands.flatMap((command) =>
    spansOf(file, command[0], word, command.index).flatMap((whole) => {
      const margin = /["']/.test(text[whole.start] ?? "") ? 1 : 0;
      const span = { file, start: whole.start + margin, end: whole.end - margin };
      const head = /^[\w.[\],-]+/.exec(text.slice(span.start, span.end))?.[0];
      const add = (entry: string): Edit => ({ ...whole, end: whole.start, text: `"${entry}" ` });
      return readEntry(text, span, { isOptional: false, add }).map((requirement) => ({
        ...requirement,
        respecify: (to: string) => ({ ...whole, text: `"${head}${to}"` }),
      }));
    }),
  );
  return { file, requirements: requirements.filter(({ name }) => concernsUpgrade(name)) };
}
