/-! All that a reader must trust, besides each theorem's statement. Numbers come from any ordered field `K`, such as
the reals. As always in Lean, `x / 0 = 0`. -/
namespace Exactrl
open Lean.Grind Std

class OrderedField (K : Type) extends Field K, LE K, LT K, IsLinearOrder K, LawfulOrderLT K, OrderedRing K where
  [decide : DecidableLE K]
attribute [instance_reducible, instance] OrderedField.decide
attribute [local instance] Semiring.natCast Ring.intCast
instance : OrderedField Rat := {}
variable {K X Y S Z F A O R : Type} [OrderedField K]

/-! ## Numbers and finite sets -/
def Natural (x : K) : Prop := ∃ n : Nat, x = n
def Whole (x : K) : Prop := ∃ n : Int, x = n
def IsSet (xs : List X) : Prop := xs.Nodup ∧ xs ≠ []
def sumOver (xs : List X) (f : X → K) : K := xs.foldr (fun x rest => f x + rest) 0
def maxOver : List X → (X → K) → K
  | [], _ => 0
  | [x], f => f x
  | x :: rest, f => let m := maxOver rest f; if f x ≤ m then m else f x
macro "∑ " x:ident " ∈ " xs:term ", " body:term:67 : term => `(sumOver $xs fun $x => $body)
macro "⨆ " x:ident " ∈ " xs:term ", " body:term:67 : term => `(maxOver $xs fun $x => $body)
def greatest (xs : List K) : K := ⨆ x ∈ xs, x
def least (xs : List K) : K := -greatest (xs.map (-·))
def abs (x : K) : K := greatest [x, -x]

/-- Something that meets a condition, if anything does. `Bellman.lean` proves that Bellman's equation is met. -/
noncomputable def solution [Nonempty X] (condition : X → Prop) : X := Classical.epsilon condition
instance : Inhabited K := ⟨0⟩
noncomputable def floor (x : K) : K := (solution fun n : Int => n ≤ x ∧ x < n + 1 : Int)
/-- Recursion on a whole number: `done` up to 0, and `more n (the result at n)` at n + 1. -/
noncomputable def recur (done : X) (more : K → X → X) (n : K) : X :=
  Nat.rec done (fun i => more i) (solution fun i : Int => n = i).toNat

/-! ## Rows: outcomes, each after its weight. `𝔼 x y ← row, f` names the parts of an outcome. -/
abbrev Row (K X : Type) := List (K × X)
def Row.mean (row : Row K X) (f : X → K) : K := ∑ x ∈ row, x.1 * f x.2
def Row.mass (row : Row K X) : K := row.mean fun _ => 1
def just (x : X) : Row K X := [(1, x)]
def scale (c : K) (row : Row K X) : Row K X := row.map fun x => (c * x.1, x.2)
def Row.andThen (row : Row K X) (next : X → Row K Y) : Row K Y := row.flatMap fun x => scale x.1 (next x.2)
syntax "parts " ident+ " => " term : term
macro_rules
  | `(parts $x => $body) => `(fun $x => $body)
  | `(parts $x $rest* => $body) => `(fun all => (fun $x => (parts $rest* => $body) all.2) all.1)
macro "𝔼 " xs:ident+ " ← " row:term ", " body:term:67 : term => `(Row.mean $row (parts $xs* => $body))

/-! ## Machines. A step of a history is an action, an observation and the reward that is shown. -/
structure Environment (K S F A O R : Type) where
  actions : List A
  /-- The first observation, and the state. -/
  start : Row K (F × S)
  /-- The observation, the reward paid, the reward shown, and the next state. -/
  step : S → A → Row K (O × K × R × S)

structure Policy (K Z F A O R : Type) where
  start : F → Z
  act : Z → Row K A
  after : Z → A → O → R → Z

variable [DecidableEq O] [DecidableEq R] (μ : Environment K S F A O R) (π : Policy K Z F A O R)

/-- Weights on the first observation and the state, jointly with a percept that is `seen` after the action `a`. -/
def advance (weights : Row K (F × S)) (a : A) (seen : O → R → Bool) : Row K (F × S) :=
  weights.andThen fun x => (μ.step x.2 a).filterMap fun (p, o, _, r, s) => if seen o r then some (p, x.1, s) else none
def exactly (o : O) (r : R) : O → R → Bool := fun o' r' => o' = o ∧ r' = r
/-- The same, jointly with a whole history. Its mass is the history's probability. -/
def joint (h : List (A × O × R)) : Row K (F × S) := h.foldl (fun b (a, o, r) => advance μ b a (exactly o r)) μ.start

/-! ## Values. A discount has a pair (c, k) for each step that is left: V = c·r + k·V′. `first` gives Q. -/
noncomputable def schedule (now later : K → K) (steps time : K) : List (K × K) :=
  recur (fun _ => []) (fun _ rest t => (now t, later t) :: rest (t + 1)) steps time
noncomputable def geometric (γ steps : K) : List (K × K) := recur [] (fun _ rest => (1, γ) :: rest) steps

def value : List (K × K) → (first : Option A) → S → Z → K
  | [], _, _, _ => 0
  | (c, k) :: γ, first, s, z =>
    let Q a := 𝔼 o paid r s' ← μ.step s a, (c * paid + k * value γ none s' (π.after z a o r))
    first.elim (𝔼 a ← π.act z, Q a) Q
/-- The optimal value where the agent knows the state. -/
def optimalAt : List (K × K) → (first : Option A) → S → K
  | [], _, _ => 0
  | (c, k) :: γ, first, s =>
    let Q a := 𝔼 _o paid _r s' ← μ.step s a, (c * paid + k * optimalAt γ none s')
    first.elim (⨆ a ∈ μ.actions, Q a) Q
/-- The optimal value where it has only `weights` on states, times their mass. `percepts` has each percept once. -/
def optimal (percepts : Row K (O × R)) : List (K × K) → (first : Option A) → (weights : Row K (F × S)) → K
  | [], _, _ => 0
  | (c, k) :: γ, first, b =>
    let Q a := (𝔼 _first s ← b, 𝔼 _o paid _r _s ← μ.step s a, c * paid)
      + 𝔼 o r ← percepts, k * optimal percepts γ none (advance μ b a (exactly o r))
    if b.isEmpty then 0 else first.elim (⨆ a ∈ μ.actions, Q a) Q

end Exactrl
