import Lean.Meta.Tactic.Assumption
import Lean.Data.RArray
import Exactrl.Ring
import Exactrl.Rules
/-! Polynomials in atoms, and proofs that two are equal. Like every tactic, this is not trusted: the kernel checks the
proofs that it builds. -/
namespace Exactrl.Forms
open Lean Meta

/-- The numbers of its atoms, in order, each as often as it occurs. -/
abbrev Monomial := List Nat
abbrev Polynomial := Std.HashMap Monomial Rat

def Polynomial.constant (c : Rat) : Polynomial := if c == 0 then {} else Std.HashMap.insert {} [] c
def Polynomial.plus (p : Polynomial) (m : Monomial) (c : Rat) : Polynomial :=
  let sum := p.getD m 0 + c
  if sum == 0 then p.erase m else p.insert m sum
def Polynomial.add (p q : Polynomial) : Polynomial := if p.size < q.size then p.fold plus q else q.fold plus p
def Polynomial.neg (p : Polynomial) : Polynomial := p.fold (fun q m c => q.insert m (-c)) {}
def Polynomial.number? (p : Polynomial) : Option Rat :=
  if p.isEmpty then some 0 else if p.size == 1 then p.get? [] else none

/-- Atoms that are 0 or 1 have odd numbers. -/
partial def Monomial.mul : Monomial → Monomial → Monomial
  | [], m | m, [] => m
  | i :: m, j :: n =>
    if i == j && i % 2 == 1 then i :: mul m n else if i ≤ j then i :: mul m (j :: n) else j :: mul (i :: m) n
def Polynomial.mul (p q : Polynomial) : Polynomial :=
  p.fold (init := {}) fun sum m c => q.fold (init := sum) fun sum n d => sum.plus (Monomial.mul m n) (c * d)

/-- What a term equals: arithmetic on atoms in normal form. With no `proof`, the two differ only in notation. -/
structure Form where
  expr : Expr
  proof : Option Expr := none
  poly : Polynomial := {}
  deriving Inhabited

/-- The field, and its operations as terms. -/
structure Field where
  (K inst add sub mul div neg numerals : Expr)

structure State where
  numbers : Std.HashMap Expr Nat := {}
  atoms : Array Expr := #[]
  forms : Std.HashMap Expr Form := {}
  canonical : Std.HashMap Expr Form := {}
  /-- What `evident` has shown, or has failed to. -/
  shown : Std.HashMap Expr (Option Expr) := {}
  /-- For an atom, a proof that it equals another term. -/
  rewrites : Std.HashMap Expr Expr := {}
  /-- For a row, a proof that it has the same means as another. -/
  rows : Std.HashMap Expr Expr := {}

abbrev M := ReaderT Field (StateRefT State MetaM)

def Field.ofContext : MetaM Field := do
  let some found := (← getLocalInstances).find? (·.className == ``OrderedField) | throwError "there is no field"
  let K := (← instantiateMVars (← inferType found.fvar)).appArg!
  let binary name := mkAppOptM name #[K, K, K, none]
  return { K, inst := found.fvar, add := ← binary ``HAdd.hAdd, sub := ← binary ``HSub.hSub, mul := ← binary ``HMul.hMul,
           div := ← binary ``HDiv.hDiv, neg := ← mkAppOptM ``Neg.neg #[K, none],
           numerals := ← mkAppOptM ``Grind.Semiring.ofNat #[K, none] }

def Field.numeral (F : Field) (n : Nat) : Expr :=
  mkApp3 (mkConst ``OfNat.ofNat [0]) F.K (mkRawNatLit n) (F.numerals.app (mkRawNatLit n))
def Field.number (F : Field) (c : Rat) : Expr :=
  let size := if c.den == 1 then F.numeral c.num.natAbs else mkApp2 F.div (F.numeral c.num.natAbs) (F.numeral c.den)
  if c < 0 then F.neg.app size else size
def Field.apply (F : Field) (name : Name) (args : Array Expr) : Expr := mkAppN (mkConst name) (#[F.K, F.inst] ++ args)

def numeral? (e : Expr) : Option Nat :=
  if e.isAppOfArity ``OfNat.ofNat 3 then (e.getArg! 1).rawNatLit? <|> (e.getArg! 1).nat? else none

def equation (type a b : Expr) : Expr := mkApp3 (mkConst ``Eq [1]) type a b
/-- A proof of `e = form.expr`, whose type says just that. -/
def Form.prove (form : Form) (type e : Expr) : Expr :=
  mkExpectedPropHint (form.proof.getD (mkApp2 (mkConst ``Eq.refl [1]) type e)) (equation type e form.expr)
/-- The form of `e`, given that of `middle`, and that they are equal. -/
def Form.after (form : Form) (type e middle proof : Expr) : Form :=
  { form with proof := mkApp6 (mkConst ``Eq.trans [1]) type e middle form.expr proof (form.prove type middle) }

def isTest (atom : Expr) : Bool := atom.isAppOf ``indicator

/-- A term that is not expanded. -/
def newAtom (e : Expr) : M Form := do
  let number ← modifyGet fun s => match s.numbers[e]? with
    | some number => (number, s)
    | none =>
      let number := 2 * s.atoms.size + (isTest e).toNat
      (number, { s with numbers := s.numbers.insert e number, atoms := s.atoms.push e })
  let form : Form := { expr := e, poly := Std.HashMap.insert {} [number] 1 }
  modify fun s => { s with forms := s.forms.insert e form }
  return form

def atomAt (number : Nat) : M Expr := return (← get).atoms[number / 2]!

partial def balanced (op : Expr) (terms : Array Expr) : Expr :=
  if terms.size ≤ 1 then terms[0]! else
  mkApp2 op (balanced op (terms.extract 0 (terms.size / 2))) (balanced op (terms.extract (terms.size / 2)))

/-- The one way to write a polynomial. Its order does not depend on the names of bound variables. -/
def Polynomial.toExpr (p : Polynomial) : M Expr := do
  let F ← read
  let terms ← p.toArray.mapM fun (m, c) => do
    let factors := (← m.toArray.mapM atomAt).qsort Expr.lt
    return balanced F.mul (if c == 1 && !m.isEmpty then factors else factors.push (F.number c))
  return if terms.isEmpty then F.numeral 0 else balanced F.add (terms.qsort Expr.lt)

private def operation? (e : Expr) : Option Name := match e.getAppFn.constName with
  | ``HAdd.hAdd => ``Arithmetic.add
  | ``HSub.hSub => ``Arithmetic.sub
  | ``HMul.hMul => ``Arithmetic.mul
  | _ => none

private partial def collect (e : Expr) : StateM (Std.HashSet Expr × Array Expr) Unit := do
  if (← get).1.contains e then return
  modify fun (seen, atoms) => (seen.insert e, atoms)
  if (operation? e).isSome then collect e.appFn!.appArg!; collect e.appArg!
  else if e.isAppOf ``Neg.neg then collect e.appArg!
  else unless e.isAppOf ``OfNat.ofNat || e.isAppOf ``HDiv.hDiv do modify fun (seen, atoms) => (seen, atoms.push e)

private partial def quote (e : Expr) : StateM (Std.HashMap Expr Expr) Expr := do
  if let some known := (← get)[e]? then return known
  let quoted ←
    if let some op := operation? e then pure (mkApp2 (mkConst op) (← quote e.appFn!.appArg!) (← quote e.appArg!))
    else if e.isAppOf ``Neg.neg then pure (mkApp (mkConst ``Arithmetic.neg) (← quote e.appArg!))
    else if e.isAppOf ``OfNat.ofNat then pure (mkApp (mkConst ``Arithmetic.whole) (e.getArg! 1))
    else pure (mkApp2 (mkConst ``Arithmetic.fraction) (e.appFn!.appArg!.getArg! 1) (e.appArg!.getArg! 1))
  modify (·.insert e quoted)
  return quoted

/-- A proof of `a = b`, which are arithmetic on atoms, and have the same polynomial. -/
def ring (a b : Expr) : M Expr := do
  let F ← read
  if a == b then return mkApp2 (mkConst ``Eq.refl [1]) F.K a
  let (_, _, found) := (do collect a; collect b : StateM _ Unit).run ({}, #[])
  let (tests, others) := found.partition isTest
  let atoms := tests ++ others
  let context ← (RArray.ofArray (atoms.push (F.numeral 0)) (by simp)).toExpr F.K id
  let mut areTests := F.apply ``AreTests.zero #[context]
  for test in tests, i in [0:tests.size] do
    areTests := F.apply ``AreTests.more #[context, mkRawNatLit i, areTests, F.apply ``indicator_squared #[test.appArg!]]
  let known := Std.HashMap.ofArray (atoms.mapIdx fun i x => (x, mkApp (mkConst ``Arithmetic.atom) (mkRawNatLit i)))
  let ((left, right), _) := (return (← quote a, ← quote b) : StateM _ _).run known
  let proof := F.apply ``by_computation #[context, mkRawNatLit tests.size, areTests, left, right, eagerReflBoolTrue]
  return mkExpectedPropHint proof (equation F.K a b)

/-- The form of `e`, written as `target`, which has the same polynomial. -/
def Form.written (form : Form) (e target : Expr) : M Form := do
  if form.expr == target then return form
  let K := (← read).K
  let proof := mkApp6 (mkConst ``Eq.trans [1]) K e form.expr target (form.prove K e) (← ring form.expr target)
  return { form with expr := target, proof }

end Exactrl.Forms
