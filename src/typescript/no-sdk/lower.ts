import {
  completeSource,
  createNode,
  type Kind,
  type Node,
  type Slots,
  type Source,
  type Traits,
  type Variable,
} from "../../no-sdk/code/tree.ts";
import { type Binding, bindingOf } from "../program/scopes.ts";
import {
  type FunctionNode,
  hasModifier,
  isAssignment,
  isFunctionNode,
  memberName,
  parametersOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

const { SyntaxKind } = ts;
const OPERATORS: ReadonlyMap<ts.SyntaxKind, readonly [Kind, string]> = new Map([
  [SyntaxKind.AmpersandAmpersandToken, ["logical", "and"]],
  [SyntaxKind.BarBarToken, ["logical", "or"]],
  [SyntaxKind.QuestionQuestionToken, ["logical", "or"]],
  [SyntaxKind.EqualsEqualsToken, ["compare", "=="]],
  [SyntaxKind.EqualsEqualsEqualsToken, ["compare", "=="]],
  [SyntaxKind.ExclamationEqualsToken, ["compare", "!="]],
  [SyntaxKind.ExclamationEqualsEqualsToken, ["compare", "!="]],
  [SyntaxKind.InKeyword, ["compare", "in"]],
]);
const KEYWORDS: ReadonlyMap<ts.SyntaxKind, string> = new Map([
  [SyntaxKind.TypeOfExpression, "typeof"],
  [SyntaxKind.YieldExpression, "yield"],
  [SyntaxKind.TryStatement, "try"],
  [SyntaxKind.CatchClause, "catch"],
]);

/** Turns a TypeScript or JavaScript file into the tree that both languages share. */
export function lowerTypeScript(tree: ts.SourceFile): Source {
  return new Lowering(tree).run();
}

class Lowering {
  readonly #tree: ts.SourceFile;
  readonly #source: Source;
  readonly #variables = new Map<Binding, Variable>();

  constructor(tree: ts.SourceFile) {
    this.#tree = tree;
    this.#source = { file: tree.fileName, text: tree.text, variables: [], nodes: [] };
  }

  run(): Source {
    const whole = { start: 0, end: this.#tree.text.length };
    return completeSource(createNode(this.#source, "module", whole, { statement: this.#all(this.#tree.statements) }));
  }

  #make(kind: Kind, node: ts.Node, slots?: Slots, traits?: Traits): Node {
    return createNode(this.#source, kind, { start: node.getStart(this.#tree), end: node.end }, slots, traits);
  }

  #all(nodes: readonly ts.Node[] | undefined): (Node | undefined)[] {
    return nodes?.map((node) => this.#lower(node)) ?? [];
  }

  #lower(node: ts.Node | undefined): Node | undefined {
    if (!node) return undefined;
    return (
      this.#expression(node) ??
      this.#statement(node) ??
      this.#declaration(node) ??
      this.#module(node) ??
      this.#other(node)
    );
  }

  #other(node: ts.Node): Node {
    const parts: (Node | undefined)[] = [];
    ts.forEachChild(node, (part) => {
      if (!ts.isToken(part) || ts.isExpression(part)) parts.push(this.#lower(part));
    });
    return this.#make("other", node, { part: parts }, { operator: KEYWORDS.get(node.kind) });
  }

  #name(node: ts.Identifier): Node {
    const binding = bindingOf(node);
    if (!binding && node.text === "undefined") return this.#make("literal", node, {}, { value: null });
    if (binding && !this.#variables.has(binding)) {
      const start = ts.isSourceFile(binding.scope) ? 0 : binding.scope.getStart(this.#tree);
      const scope = { file: this.#source.file, start, end: binding.scope.end };
      const variable = { name: binding.name, scope, definitions: [], reads: [] };
      this.#variables.set(binding, variable);
      this.#source.variables.push(variable);
    }
    return this.#make("name", node, {}, { name: node.text, variable: binding && this.#variables.get(binding) });
  }

  #expression(node: ts.Node): Node | undefined {
    if (ts.isIdentifier(node)) return this.#name(node);
    if (ts.isStringLiteralLike(node)) return this.#make("literal", node, {}, { value: node.text });
    if (ts.isNumericLiteral(node)) return this.#make("literal", node, {}, { value: Number(node.text) });
    if (node.kind === SyntaxKind.NullKeyword) return this.#make("literal", node, {}, { value: null });
    if (node.kind === SyntaxKind.TrueKeyword || node.kind === SyntaxKind.FalseKeyword) {
      return this.#make("literal", node, {}, { value: node.kind === SyntaxKind.TrueKeyword });
    }
    if (node.kind === SyntaxKind.ThisKeyword || node.kind === SyntaxKind.SuperKeyword) return this.#make("self", node);
    if (ts.isTemplateExpression(node)) {
      const value = node.head.text + node.templateSpans.map((span) => span.literal.text).join("");
      return this.#make(
        "template",
        node,
        { part: this.#all(node.templateSpans.map((span) => span.expression)) },
        { value },
      );
    }
    if (ts.isPropertyAccessExpression(node)) {
      return this.#make("member", node, { object: this.#lower(node.expression) }, { name: node.name.text });
    }
    if (ts.isElementAccessExpression(node)) {
      return this.#make("member", node, {
        object: this.#lower(node.expression),
        key: this.#lower(node.argumentExpression),
      });
    }
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
      const isImport = node.expression.kind === SyntaxKind.ImportKeyword;
      const callee = isImport
        ? this.#make("name", node.expression, {}, { name: "require" })
        : this.#lower(node.expression);
      return this.#make("call", node, {
        callee,
        type: this.#all(node.typeArguments),
        argument: this.#all(node.arguments),
      });
    }
    if (ts.isObjectLiteralExpression(node)) {
      return this.#make("object", node, { item: node.properties.map((property) => this.#property(property)) });
    }
    if (ts.isArrayLiteralExpression(node)) return this.#make("array", node, { item: this.#all(node.elements) });
    if (ts.isSpreadElement(node)) return this.#make("spread", node, { value: this.#lower(node.expression) });
    if (ts.isDeleteExpression(node)) return this.#make("delete", node, { value: this.#lower(node.expression) });
    const wrapper = this.#wrapper(node);
    if (wrapper) return wrapper;
    if (ts.isConditionalExpression(node)) {
      return this.#choice("conditional", node, node.condition, node.whenTrue, node.whenFalse);
    }
    if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) return this.#unary(node);
    return ts.isBinaryExpression(node) ? this.#binary(node) : undefined;
  }

  /** `await`, `void`, a cast or parentheses. */
  #wrapper(node: ts.Node): Node | undefined {
    if (ts.isAwaitExpression(node))
      return this.#make("wrap", node, { value: this.#lower(node.expression) }, { operator: "await" });
    if (ts.isVoidExpression(node) && ts.isNumericLiteral(node.expression))
      return this.#make("literal", node, {}, { value: null });
    if (ts.isVoidExpression(node)) return this.#make("wrap", node, { value: this.#lower(node.expression) });
    if (ts.isAsExpression(node) || ts.isSatisfiesExpression(node)) {
      return this.#make("wrap", node, { value: this.#lower(node.expression), type: this.#other(node.type) });
    }
    if (ts.isExpression(node) && unwrap(node) !== node) {
      const inner = ts.isParenthesizedExpression(node) ? node.expression : unwrap(node);
      return this.#make("wrap", node, { value: this.#lower(inner) });
    }
    return undefined;
  }

  #choice(kind: Kind, node: ts.Node, test: ts.Node, whenTrue: ts.Node, whenFalse: ts.Node | undefined): Node {
    return this.#make(kind, node, {
      test: this.#lower(test),
      consequence: this.#lower(whenTrue),
      else: this.#lower(whenFalse),
    });
  }

  #unary(node: ts.PrefixUnaryExpression | ts.PostfixUnaryExpression): Node | undefined {
    const { operator, operand } = node;
    if (operator === SyntaxKind.ExclamationToken) return this.#make("not", node, { value: this.#lower(operand) });
    if (operator === SyntaxKind.MinusToken && ts.isNumericLiteral(operand)) {
      return this.#make("literal", node, {}, { value: -Number(operand.text) });
    }
    if (operator !== SyntaxKind.PlusPlusToken && operator !== SyntaxKind.MinusMinusToken) return undefined;
    return this.#make("assign", node, { target: this.#lower(operand) }, { operator: "+=" });
  }

  #binary(node: ts.BinaryExpression): Node {
    const [left, right] = [this.#lower(node.left), this.#lower(node.right)];
    if (isAssignment(node as ts.Node)) {
      const operator = node.operatorToken.getText(this.#tree);
      return this.#make(
        "assign",
        node,
        { target: left, value: right },
        { operator: /^(\?\?|\|\|)?=$/.test(operator) ? "=" : "+=" },
      );
    }
    const [kind, operator] = OPERATORS.get(node.operatorToken.kind) ?? ["other", undefined];
    return this.#make(kind, node, { left, right }, { operator });
  }

  #property(node: ts.ObjectLiteralElementLike | ts.EnumMember): Node {
    if (ts.isSpreadAssignment(node)) return this.#make("spread", node, { value: this.#lower(node.expression) });
    const key = ts.isComputedPropertyName(node.name)
      ? node.name.expression
      : ts.isStringLiteral(node.name)
        ? node.name
        : undefined;
    const held = ts.isShorthandPropertyAssignment(node) ? node.name : "initializer" in node ? node.initializer : node;
    return this.#make("entry", node, { key: this.#lower(key), value: this.#lower(held) }, { name: memberName(node) });
  }

  #statement(node: ts.Node): Node | undefined {
    if (ts.isBlock(node)) return this.#make("block", node, { statement: this.#all(node.statements) });
    if (ts.isExpressionStatement(node)) return this.#make("statement", node, { value: this.#lower(node.expression) });
    if (ts.isVariableStatement(node)) {
      const operator = hasModifier(node, SyntaxKind.ExportKeyword) ? "export" : "declare";
      return this.#make("statement", node, { value: this.#all(node.declarationList.declarations) }, { operator });
    }
    if (ts.isIfStatement(node))
      return this.#choice("if", node, node.expression, node.thenStatement, node.elseStatement);
    if (ts.isSwitchStatement(node)) {
      return this.#make("switch", node, {
        value: this.#lower(node.expression),
        case: this.#all(node.caseBlock.clauses),
      });
    }
    if (ts.isCaseClause(node) || ts.isDefaultClause(node)) {
      const label = ts.isCaseClause(node) ? this.#lower(node.expression) : undefined;
      return this.#make("case", node, { label, statement: this.#all(node.statements) }, { operator: "falls-through" });
    }
    if (ts.isForOfStatement(node) || ts.isForInStatement(node)) {
      const { initializer } = node;
      const target = this.#lower(
        ts.isVariableDeclarationList(initializer) ? initializer.declarations[0]?.name : initializer,
      );
      return this.#make("loop", node, {
        target,
        value: this.#lower(node.expression),
        body: this.#lower(node.statement),
      });
    }
    if (ts.isWhileStatement(node) || ts.isDoStatement(node) || ts.isForStatement(node)) {
      const parts = ts.isForStatement(node) ? [node.initializer, node.condition, node.incrementor] : [node.expression];
      return this.#make("loop", node, {
        part: parts.map((part) => this.#lower(part)),
        body: this.#lower(node.statement),
      });
    }
    if (ts.isReturnStatement(node)) return this.#make("return", node, { value: this.#lower(node.expression) });
    if (ts.isThrowStatement(node)) return this.#make("throw", node, { value: this.#lower(node.expression) });
    if (ts.isBreakStatement(node)) return this.#make("break", node);
    return ts.isContinueStatement(node) ? this.#make("continue", node) : undefined;
  }

  #type(node: ts.Node): Node | undefined {
    const annotation = "type" in node ? (node.type as ts.Node | undefined) : undefined;
    return annotation && this.#other(annotation);
  }

  #function(node: FunctionNode): Node {
    const own = ts.isFunctionDeclaration(node) ? node.name : undefined;
    const slots = {
      target: this.#lower(own),
      parameter: this.#all(parametersOf(node)),
      type: this.#type(node),
      body: this.#lower(node.body),
    };
    const name = ts.isConstructorDeclaration(node) ? "constructor" : (own?.text ?? memberName(node));
    const decorator = this.#all(
      ts.canHaveDecorators(node) ? ts.getDecorators(node)?.map(({ expression }) => expression) : [],
    );
    return this.#make(
      "function",
      node,
      { ...slots, decorator },
      { name, operator: ts.isGetAccessor(node) ? "getter" : exportKind(node) },
    );
  }

  #declaration(node: ts.Node): Node | undefined {
    const named = { name: memberName(node), operator: exportKind(node) };
    if (isFunctionNode(node)) return this.#function(node);
    if (ts.isParameter(node)) {
      const operator = node.dotDotDotToken
        ? "rest"
        : ts.isParameterPropertyDeclaration(node, node.parent)
          ? "field"
          : undefined;
      const slots = { target: this.#lower(node.name), type: this.#type(node), default: this.#lower(node.initializer) };
      return this.#make("parameter", node, slots, { operator });
    }
    if (ts.isVariableDeclaration(node)) {
      const slots = { target: this.#lower(node.name), type: this.#type(node), value: this.#lower(node.initializer) };
      return this.#make("assign", node, slots, { operator: "=" });
    }
    if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node)) {
      return this.#make("pattern", node, {
        item: node.elements.map((element, index) => this.#element(element, index)),
      });
    }
    if (ts.isClassLike(node)) {
      const bases = node.heritageClauses?.flatMap(({ types }) => types.map(({ expression }) => expression));
      const slots = { target: this.#lower(node.name), base: this.#all(bases), member: this.#all(node.members) };
      return this.#make("class", node, slots, { ...named, name: node.name?.text });
    }
    if (ts.isPropertyDeclaration(node))
      return this.#make("field", node, { type: this.#type(node), value: this.#lower(node.initializer) }, named);
    if (ts.isEnumDeclaration(node)) {
      const value = this.#make("object", node, { item: node.members.map((member) => this.#property(member)) });
      return this.#make("assign", node, { target: this.#lower(node.name), value }, { operator: "=" });
    }
    if (!ts.isInterfaceDeclaration(node) && !ts.isTypeAliasDeclaration(node)) return undefined;
    const parts = ts.isInterfaceDeclaration(node) ? [...(node.heritageClauses ?? []), ...node.members] : [node.type];
    return this.#make(
      "class",
      node,
      { target: this.#lower(node.name), type: parts.map((part) => this.#other(part)) },
      named,
    );
  }

  #element(node: ts.ArrayBindingElement, index: number): Node | undefined {
    if (!ts.isBindingElement(node)) return undefined;
    const key = node.propertyName ?? node.name;
    const name = ts.isArrayBindingPattern(node.parent) ? String(index) : "text" in key ? key.text : undefined;
    const computed = ts.isComputedPropertyName(key) ? key.expression : undefined;
    const slots = {
      key: this.#lower(computed),
      target: this.#lower(node.name),
      default: this.#lower(node.initializer),
    };
    return this.#make("entry", node, slots, { name, operator: node.dotDotDotToken && "rest" });
  }

  #module(node: ts.Node): Node | undefined {
    if (ts.isExportAssignment(node)) {
      return this.#make("statement", node, { value: this.#lower(node.expression) }, { operator: "default" });
    }
    if (!ts.isImportDeclaration(node) && !ts.isExportDeclaration(node)) return undefined;
    const value =
      node.moduleSpecifier && ts.isStringLiteral(node.moduleSpecifier) ? node.moduleSpecifier.text : undefined;
    if (ts.isExportDeclaration(node)) {
      const clause = node.exportClause;
      const item = (clause && ts.isNamedExports(clause) ? clause.elements : []).map((element) => {
        const local = element.propertyName ?? element.name;
        const slots = {
          value: this.#lower(local),
          key: this.#make("literal", element.name, {}, { value: element.name.text }),
        };
        return this.#make("specifier", element, slots, { name: local.text, value });
      });
      return this.#make("import", node, { item }, { value, operator: clause ? "export" : "star" });
    }
    const { name, namedBindings } = node.importClause ?? {};
    const specifier = (at: ts.Node, local: ts.Node, imported: string): Node =>
      this.#make("specifier", at, { target: this.#lower(local) }, { name: imported, value });
    const named =
      namedBindings && ts.isNamedImports(namedBindings)
        ? namedBindings.elements.map((element) =>
            specifier(element, element.name, (element.propertyName ?? element.name).text),
          )
        : [namedBindings && specifier(namedBindings, namedBindings.name, "*")];
    return this.#make("import", node, { item: [name && specifier(name, name, "default"), ...named] }, { value });
  }
}

function exportKind(node: ts.Node): string | undefined {
  if (hasModifier(node, SyntaxKind.DefaultKeyword)) return "default";
  return hasModifier(node, SyntaxKind.ExportKeyword) ? "export" : undefined;
}
