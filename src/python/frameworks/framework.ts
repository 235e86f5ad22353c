import type { SdkName } from "../../spec/pypi-sdks.ts";
import type { ServerKind } from "../model/model.ts";
import type { HelperName } from "../writer/helper-code.ts";

/**
 * What the port knows of one class of server, beyond what src/spec/pypi-surface.json measures.
 * Lists of names are words with spaces between them.
 */
export interface Framework {
  readonly kind: ServerKind;
  readonly sdk: SdkName;
  /** The subclass in the helper code, which is used only if the project needs something of it. */
  readonly helper: HelperName;
  /** The old constructor's parameters after the name, where the new one has another order. */
  readonly positional?: readonly string[];
  /** Options of the constructor that go on working as they are. */
  readonly keptOptions?: ReadonlySet<string>;
  /** Options of the constructor and of `settings`, which the new version takes where a server is started. */
  readonly httpOptions: ReadonlySet<string>;
  /** Methods that the new version still has, and calls in another way. */
  readonly changedOverrides: ReadonlySet<string>;
  /** Methods that the SDK calls on its own server from this version on. Before it, they were a subclass's to define. */
  readonly newlyCalled?: { readonly since: string; readonly names: ReadonlySet<string> };
  /** The one of the changed overrides that builds the HTTP app, with the keywords that the new version calls it with. */
  readonly appBuilder?: { readonly name: string; readonly options: ReadonlySet<string> };
  /** Properties of the new version, which a project could use as attributes of its own before. */
  readonly readOnly?: ReadonlySet<string>;
  /** By object, the private or removed members that go on working: as they are, through the helper, or by an edit. */
  readonly portedMembers: Readonly<Record<string, string>>;
  /** By object, public members that only versions before the measured ones have. */
  readonly earlierMembers?: Readonly<Record<string, string>>;
}
