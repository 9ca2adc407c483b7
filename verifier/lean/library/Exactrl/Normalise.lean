import Lean.Meta.Match.MatchEqsExt
import Exactrl.Forms
/-! The certificate checker's normal form, with a proof of each step. Definitions are unfolded where a clause plainly
applies, sums are split by linearity, and a sum against [x = t] is replaced by its term at t. -/
namespace Exactrl.Forms
open Lean Meta

/-- Apply functions to their arguments, and take the parts of explicit pairs. -/
partial def tidy (e : Expr) : Expr :=
  let e := e.cleanupAnnotations
  if e.isHeadBetaTarget then tidy e.headBeta
  else if e.isAppOfArity ``Prod.fst 3 || e.isAppOfArity ``Prod.snd 3 then
    let pair := tidy e.appArg!
    if pair.isAppOfArity ``Prod.mk 4 then tidy (pair.getArg! (if e.isAppOf ``Prod.fst then 2 else 3))
    else e.appFn!.app pair
  else e

def elements? (list : Expr) : Option (List Expr) := (tidy list).listLit?.map (·.2)

/-- The statement's type of tuples and histories. -/
def isItem (type : Expr) : Bool := if let .const (.str _ "Item") _ := type.getAppFn then true else false

/-- `e` by its definition, if the statement defines it by clauses. -/
def unfold? (e : Expr) : MetaM (Option Expr) := do
  let .const name _ := e.getAppFn | return none
  let env ← getEnv
  let module := (env.getModuleIdxFor? name).map (env.header.moduleNames[·]!.getRoot)
  if module != some `Statements || env.isProjectionFn name then return none
  let some body ← withDefault (unfoldDefinition? e) | return none
  return if body.headBeta.isAppOf ``solution then none else body

/-- The lemmas `clause_0`, `clause_1`, … that stand in for the definition at the head of `e`. -/
def clauses (e : Expr) : MetaM (List Name) := do
  let .const name _ := e.getAppFn | return []
  return [name ++ `clause_0, name ++ `clause_1].filter (← getEnv).contains

def memberAt (type x : Expr) : List Expr → Nat → MetaM Expr
  | _ :: rest, 0 => return mkApp3 (mkConst ``List.Mem.head [0]) type x (← mkListLit type rest)
  | y :: rest, i + 1 =>
    return mkApp5 (mkConst ``List.Mem.tail [0]) type x y (← mkListLit type rest) (← memberAt type x rest i)
  | [], _ => throwError "{x} is not listed"

/-- A proof of `∀ x ∈ xs, P x`. -/
def each (type P : Expr) (prove : Expr → M Expr) : List Expr → M Expr
  | [] => return mkApp2 (mkConst ``all_nil) type P
  | x :: rest => return mkApp6 (mkConst ``all_cons) type P x (← mkListLit type rest) (← prove x) (← each type P prove rest)

def attempt (action : M α) : M (Option α) := try some <$> action catch _ => pure none

def denominator (p : Polynomial) : Nat := p.fold (fun d _ c => d.lcm c.den) 1

mutual

/-- The form of a number. -/
partial def norm (e : Expr) : M Form := do
  let e := tidy e
  if let some form := (← get).forms[e]? then return form
  checkSystem "normalise"
  let form ← withIncRecDepth (compute e)
  modify fun s => { s with forms := s.forms.insert e form }
  return form

/-- The one form that all equal numbers have. -/
partial def canon (e : Expr) : M Form := do
  if let some form := (← get).canonical[e]? then return form
  let form ← norm e
  let form ← form.written e (← form.poly.toExpr)
  modify fun s => { s with canonical := (s.canonical.insert e form).insert form.expr { form with proof := none } }
  return form

partial def normal (type e : Expr) : M Form := do if type == (← read).K then canon e else item type e

/-- A proof of `a = b`, by their forms. -/
partial def equal (a b : Expr) : M Expr := do
  let (x, y) := (← norm a, ← norm b)
  let rest := x.poly.add y.poly.neg
  unless rest.isEmpty do throwError "the two sides differ by{indentExpr (← rest.toExpr)}"
  let K := (← read).K
  mkEqTrans ((← x.written a y.expr).prove K a) (← mkEqSymm (y.prove K b))

/-- Go on from the right side of an equation whose left side is `e`. -/
partial def via (e proof : Expr) : M Form := do
  let some (type, _, next) := (← instantiateMVars (← inferType proof)).eq? | throwError "{proof} is no equation"
  return (← if type == (← read).K then norm next else item type next).after type e next proof

/-- A term that is not expanded, unless a known equation says what it is. -/
partial def atom (e : Expr) : M Form := do (← get).rewrites[e]?.elim (newAtom e) (via e)

/-- Go on from `next`, which is `e` by definition. -/
partial def unfolded (type e next : Expr) : M Form := do
  return (← normal type next).after type e next (Form.prove { expr := next } type e)

/-- The instance of `rule` whose conclusion fits, with its premises shown by `evident`. -/
partial def instanceOf (rule : Expr) (fits : Expr → MetaM Bool) : M Expr := withNewMCtxDepth do
  let (unknowns, _, conclusion) ← forallMetaTelescope (← instantiateMVars (← inferType rule))
  unless ← withReducibleAndInstances (fits conclusion) do throwError "{rule} does not apply"
  for unknown in unknowns do
    unless ← unknown.mvarId!.isAssigned do
      let type ← instantiateMVars (← inferType unknown)
      unknown.mvarId!.assign (← if ← isProp type then evident type else synthInstance type)
  instantiateMVars (mkAppN rule unknowns)

partial def ruleFor (name : Name) (e : Expr) : M Expr := do
  instanceOf (← mkConstWithFreshMVarLevels name) fun conclusion => isDefEq conclusion.appFn!.appArg! e

partial def byRule (name : Name) (e : Expr) : M Form := do via e (← ruleFor name e)

partial def compute (e : Expr) : M Form := do
  let F ← read
  if let some n := numeral? e then return { expr := F.numeral n, poly := .constant n }
  match_expr e with
  | HAdd.hAdd _ _ _ _ a b => binary F.add a b Polynomial.add
  | HSub.hSub _ _ _ _ a b => binary F.sub a b fun p q => p.add q.neg
  | HMul.hMul _ _ _ _ a b =>
    if (← norm a).poly.isEmpty then via e (F.apply ``nothing_times #[a, b, ← equal a (F.numeral 0)])
    else binary F.mul a b Polynomial.mul
  | Neg.neg _ _ a =>
    let x ← norm a
    return { expr := F.neg.app x.expr, proof := ← mkCongrArg F.neg (x.prove F.K a), poly := x.poly.neg }
  | HDiv.hDiv _ _ _ _ a b =>
    if let (some n, some (d + 1)) := (numeral? a, numeral? b) then
      return { expr := mkApp2 F.div (F.numeral n) (F.numeral (d + 1)), poly := .constant (mkRat n (d + 1)) }
    via e (← mkAppM ``Grind.Field.div_eq_mul_inv #[a, b])
  | Inv.inv _ _ a =>
    let some c := (← norm a).poly.number?.filter (· != 0) | application F.K e
    via e (F.apply ``inv_const #[a, F.number c⁻¹, ← equal (mkApp2 F.mul a (F.number c⁻¹)) (F.numeral 1)])
  | HPow.hPow _ _ _ _ a n =>
    match n.nat? with
    | some (n + 1) => via e (← mkAppM ``Grind.Semiring.pow_succ #[a, mkNatLit n])
    | _ => via e (← mkAppM ``Grind.Semiring.pow_zero #[a])
  | abs _ _ a => unfolded F.K e (F.apply ``greatest #[← mkListLit F.K [a, F.neg.app a]])
  | least _ _ xs =>
    unfolded F.K e (F.neg.app (F.apply ``greatest #[← mkListLit F.K ((elements? xs).get!.map F.neg.app)]))
  | greatest _ _ xs => maximum e (elements? xs).get!
  | floor _ _ a => rounded e a
  | indicator _ _ p => test e (tidy p)
  | ite _ _ _ _ _ => choice F.K e
  | Row.mean _ X _ row f => mean e X (tidy row) f
  | sumOver _ X _ xs f =>
    let some listed := elements? xs | linear e X (some xs) f
    unfolded F.K e (listed.foldr (fun x => mkApp2 F.add (f.beta #[x])) (F.numeral 0))
  | maxOver _ X _ xs f =>
    if let some listed := elements? xs then
      let next := F.apply ``greatest #[← mkListLit F.K (listed.map fun x => f.beta #[x])]
      return (← norm next).after F.K e next (← mkAppM ``max_listed #[xs, f])
    let (g, same) ← bound X xs fun x binders => do
      let form ← canon (f.beta #[x])
      return (← mkLambdaFVars #[x] form.expr, ← mkLambdaFVars binders (form.prove F.K (f.beta #[x])))
    let next := e.appFn!.app g
    return (← atom next).after F.K e next (mkAppN (mkConst ``max_congr) #[F.K, X, F.inst, xs, f, g, same])
  | Inhabited.default _ _ => unfolded F.K e (F.numeral 0)
  | _ => application F.K e

partial def binary (op a b : Expr) (combine : Polynomial → Polynomial → Polynomial) : M Form := do
  let (F, x, y) := (← read, ← norm a, ← norm b)
  let proof := if x.proof.isNone && y.proof.isNone then none
    else some (mkAppN (mkConst ``congr_two) #[F.K, op, a, x.expr, b, y.expr, x.prove F.K a, y.prove F.K b])
  return { expr := mkApp2 op x.expr y.expr, proof, poly := combine x.poly y.poly }

/-- The form of a tuple or a history. -/
partial def item (type e : Expr) : M Form := do
  let e := tidy e
  if let some form := (← get).forms[e]? then return form
  let form ← withIncRecDepth do
    if e.isAppOf ``ite || e.isAppOf ``select then choice type e else application type e
  modify fun s => { s with forms := s.forms.insert e form }
  return form

/-- `e` with its arguments in normal form. -/
partial def arguments (e : Expr) : M (Expr × Expr) := do
  let mut (result, proof) := (e.getAppFn, none)
  for argument in e.getAppArgs do
    let type ← instantiateMVars (← inferType argument)
    let form ← if type == (← read).K || isItem type then normal type argument else pure { expr := argument }
    proof ← match proof, form.proof with
      | none, none => pure none
      | none, some _ => some <$> mkCongrArg result (form.prove type argument)
      | some known, _ => some <$> mkCongr known (form.prove type argument)
    result := result.app form.expr
  return (result, Form.prove { expr := result, proof } (← inferType e) e)

/-- The body of the clause that applies to `e`, if that is plain, and a proof. `e` is `cases` by definition. -/
partial def chosen (type e cases : Expr) : M (Option (Expr × Expr)) := do
  let (F, cases) := (← read, tidy cases)
  match ← withReducible (reduceMatcher? cases) with
  | .reduced body => return ← chosen type e body
  | .notMatcher => pure ()
  | _ => return none
  let same := Form.prove { expr := cases } type e
  let_expr dite _ p decidable yes no := cases | return (cases, same)
  let (weight, yes, no) := (F.apply ``indicator #[p], yes.bindingBody!, no.bindingBody!)
  let some c := (← norm weight).poly.number? | return none
  let (rule, next) := if c == 0 then (``guard_fails, no) else (``guard_holds, yes)
  let step ← mkAppOptM rule #[F.K, type, F.inst, p, decidable, yes, no, ← equal weight (F.number c)]
  (← chosen type next next).mapM fun (body, rest) => return (body, ← mkEqTrans (← mkEqTrans same step) rest)

partial def application (type e : Expr) : M Form := do
  let (call, same) ← arguments e
  let form ← do
    let rules ← clauses call
    if let some proof ← rules.findSomeM? fun rule => attempt (ruleFor rule call) then
      let next := (← inferType proof).appArg!
      pure ((← normal type next).after type call next proof)
    else if let some (body, proof) ← (← unfold? call).bindM (chosen type call) then
      pure ((← normal type body).after type call body proof)
    else atom call
  return if call == e then form else form.after type e call same

partial def choice (type e : Expr) : M Form := do
  let F ← read
  let (yes, no) := (e.appFn!.appArg!, e.appArg!)
  if e.isAppOf ``ite then
    let proof ← mkAppOptM ``ite_select #[F.K, type, F.inst, e.getArg! 1, e.getArg! 2, yes, no]
    let next := (← inferType proof).appArg!
    return (← choice type next).after type e next proof
  let weight := e.appFn!.appFn!.appArg!
  match (← norm weight).poly.number? with
  | some c => via e (← mkAppM (if c == 0 then ``select_no else ``select_yes) #[yes, no, ← equal weight (F.number c)])
  | none => if type == F.K then byRule ``select_number e else application type e

/-- The form of `e`, which is 1 where `p` holds and 0 elsewhere. -/
partial def test (e p : Expr) : M Form := do
  let F ← read
  let e := e.appFn!.app p
  let decided (rule : Name) (proof : Expr) := via e (F.apply rule #[p, proof])
  match_expr p with
  | True => byRule ``test_true e
  | False => byRule ``test_false e
  | Not _ => byRule ``test_not e
  | Ne _ _ _ => byRule ``test_not e
  | And _ _ => byRule ``test_and e
  | Or _ _ => byRule ``test_or e
  | LT.lt _ _ _ _ => byRule ``test_lt e
  | GT.gt _ _ _ _ => byRule ``test_lt e
  | GE.ge _ le x y => test e (mkApp4 (mkConst ``LE.le [0]) F.K le y x)
  | LE.le _ _ x y =>
    let gap ← canon (mkApp2 F.sub y x)
    let proof := F.apply ``test_le #[x, y, gap.expr, gap.prove F.K (mkApp2 F.sub y x)]
    let next := (← inferType proof).appArg!
    let form ← match gap.poly.number? with
      | none => atom next
      | some c =>
        let sign ← if c < 0 then mkAppM ``not_nonneg #[← positive (F.neg.app gap.expr)] else evident next.appArg!
        via next (F.apply (if c < 0 then ``test_fails else ``test_holds) #[next.appArg!, sign])
    return form.after F.K e next proof
  | Eq type x y =>
    let swapped (_ : Unit) := via e (mkAppN (mkConst ``test_symm) #[F.K, type, F.inst, x, y])
    if type != F.K then
      let (call, same) ← arguments p
      if call != p then return ← via e (← mkCongrArg e.appFn! same)
      if x == y then return ← decided ``test_holds (← mkEqRefl x)
      if let (some a, some b) := (← isConstructorApp? x, ← isConstructorApp? y) then
        if a.name == b.name then return ← via e (← mkCongrArg e.appFn! (← ruleFor (a.name ++ `injEq) p))
        return ← decided ``test_fails (← withLocalDeclD `h p fun h => do
          mkLambdaFVars #[h] (← mkNoConfusion (mkConst ``False) h))
      return ← if y.lt x then swapped () else atom e
    let gap ← canon (mkApp2 F.sub x y)
    if (← gap.poly.neg.toExpr).lt gap.expr then return ← swapped ()
    let proof := F.apply ``test_eq #[x, y, gap.expr, gap.prove F.K (mkApp2 F.sub x y)]
    let next := e.appFn!.app (equation F.K gap.expr (F.numeral 0))
    let form ← match gap.poly.number? with
      | none => atom next
      | some c =>
        let sign ← if c == 0 then mkEqRefl gap.expr else mkAppM ``not_zero #[← positive (mkApp2 F.mul gap.expr gap.expr)]
        via next (F.apply (if c == 0 then ``test_holds else ``test_fails) #[next.appArg!, sign])
    return form.after F.K e next proof
  | _ => byRule ``test_implies e

partial def maximum (e : Expr) (xs : List Expr) : M Form := do
  let F ← read
  let forms ← xs.mapM canon
  let mut same ← mkEqRefl (← mkListLit F.K [])
  for x in xs.reverse, form in forms.reverse do
    same ← mkCongr (← mkCongrArg (mkApp (mkConst ``List.cons [0]) F.K) (form.prove F.K x)) same
  let given := forms.map (·.expr)
  let sorted := (given.eraseDups.toArray.qsort Expr.lt).toList
  let list ← mkListLit F.K given
  let call := e.appFn!.app list
  let inside (ys : List Expr) (x : Expr) : M Expr := memberAt F.K x ys (ys.idxOf x)
  let about (body : Expr → MetaM Expr) := withLocalDeclD `y F.K fun y => do mkLambdaFVars #[y] (← body y)
  let numbers := forms.mapM (·.poly.number?)
  let form ← if sorted.length == 1 || numbers.isSome then
      let top := (numbers.bind (·.max?)).elim sorted[0]! F.number
      let P ← about fun y => mkLE (F.numeral 0) (mkApp2 F.sub top y)
      via call (F.apply ``greatest_is #[list, top, ← inside given top, ← each F.K P (evident <| P.beta #[·]) given])
    else
      let other ← mkListLit F.K sorted
      let among (xs : Expr) := about fun y => mkAppM ``Membership.mem #[xs, y]
      let proof := F.apply ``greatest_same #[list, other, ← mkAppM ``List.cons_ne_nil #[given[0]!, list.appArg!],
        ← each F.K (← among other) (inside sorted) given, ← each F.K (← among list) (inside given) sorted]
      pure ((← atom (e.appFn!.app other)).after F.K call (e.appFn!.app other) proof)
  return form.after F.K e call (← mkCongrArg e.appFn! same)

/-- The floor of `a`, with its whole part taken out. -/
partial def rounded (e a : Expr) : M Form := do
  let F ← read
  let p := (← norm a).poly
  let whole : Polynomial := p.fold (init := {}) fun sum m c => sum.plus m c.floor
  if !whole.isEmpty then
    let rule := F.apply ``floor_shift #[a, ← whole.toExpr, F.numeral (denominator p)]
    if let some proof ← attempt (instanceOf rule fun _ => pure true) then return ← via e proof
  if p.number?.isSome then byRule ``floor_small e else application F.K e

partial def mean (e X row f : Expr) : M Form := do
  let F ← read
  let over (row : Expr) := mkApp2 e.appFn!.appFn! row f
  match_expr row with
  | List.nil _ => byRule ``mean_nil (over row)
  | Inhabited.default _ _ => unfolded F.K e (F.numeral 0)
  | just _ _ _ _ => byRule ``mean_just (over row)
  | HAppend.hAppend _ _ _ _ _ _ => byRule ``mean_append (over row)
  | List.flatMap _ _ _ _ => byRule ``mean_flatMap (over row)
  | Row.andThen _ _ _ _ _ _ => byRule ``mean_andThen (over row)
  | ite _ _ _ _ _ => byRule ``mean_ite (over row)
  | scale _ _ _ _ _ => byRule ``mean_scale (over row)
  | _ =>
    let (call, same) ← arguments row
    let form ←
      if let some proof := (← get).rows[call]? then
        let next := over (← inferType proof).appArg!
        pure ((← norm next).after F.K (over call) next (proof.app f))
      else if let some proof ← (← clauses call).findSomeM? fun rule => attempt (ruleFor rule (over call)) then
        via (over call) proof
      else if let some (body, proof) ← (← unfold? call).bindM (chosen (← inferType call) call) then
        pure ((← canon (over body)).after F.K (over call) (over body) (← mkCongrFun (← mkCongrArg e.appFn!.appFn! proof) f))
      else linear (over call) X none f
    return form.after F.K e (over call) (← mkCongrFun (← mkCongrArg e.appFn!.appFn! same) f)

/-- Go under a binder. `inner` gets the variable, and also a proof that it lies in `set`. -/
partial def bound (X : Expr) (set : Option Expr) (inner : Expr → Array Expr → M (Expr × Expr)) : M (Expr × Expr) :=
  withLocalDeclD `x X fun x => do
    let some set := set | inner x #[x]
    withLocalDeclD `inside (← mkAppM ``Membership.mem #[set, x]) fun inside => inner x #[x, inside]

/-- A sum over a `set`, or else a mean over a row, of `f`: a sum of coefficients times sums of monomials. -/
partial def linear (e X : Expr) (set : Option Expr) (f : Expr) : M Form := do
  let (F, L) := (← read, e.appFn!)
  let isLinear := mkAppN (mkConst (if set.isSome then ``Linear.sum else ``Linear.mean)) #[F.K, X, F.inst, L.appArg!]
  let poly ← IO.mkRef ({} : Polynomial)
  let (expr, proof) ← bound X set fun x binders => do
    let body ← norm (f.beta #[x])
    let mut groups : Std.HashMap Monomial Polynomial := {}
    for (m, c) in body.poly do
      let (inside, outside) ← m.partitionM fun i => return (← atomAt i).containsFVar x.fvarId!
      groups := groups.alter inside fun known => (known.getD {}).plus outside c
    let mut (summand, total) := (F.numeral 0, F.numeral 0)
    let mut split := mkAppN (mkConst ``Linear.zero) #[F.K, X, F.inst, L, isLinear]
    for (m, coefficient) in groups do
      let (c, monomial) := (← coefficient.toExpr, ← Polynomial.toExpr (Std.HashMap.insert {} m 1))
      let g := Expr.lam `x X (monomial.abstract #[x]) .default
      let closed ← (← set.bindM (point x m g)).elim (atom (L.app g)) (via (L.app g))
      split := mkAppN (mkConst ``Linear.step) #[F.K, X, F.inst, L, isLinear, c, g,
        .lam `x X (summand.abstract #[x]) .default, closed.expr, total, closed.prove F.K (L.app g), split]
      summand := mkApp2 F.add (mkApp2 F.mul c monomial) summand
      total := mkApp2 F.add (mkApp2 F.mul c closed.expr) total
      poly.modify (·.add (coefficient.mul closed.poly))
    let g ← mkLambdaFVars #[x] summand
    let same ← mkLambdaFVars binders ((← body.written (f.beta #[x]) summand).prove F.K (f.beta #[x]))
    let same := match set with
      | some set => mkAppN (mkConst ``sum_congr) #[F.K, X, F.inst, set, f, g, same]
      | none => mkAppN (mkConst ``mean_congr) #[F.K, X, F.inst, L.appArg!, f, g, same]
    return (total, mkApp6 (mkConst ``Eq.trans [1]) F.K e (L.app g) total same split)
  return { expr, proof, poly := ← poly.get }

/-- If the monomial `m`, which is `g x`, has a factor [x = t] for just one t in `set`: that its sum is `g t`. -/
partial def point (x : Expr) (m : Monomial) (g set : Expr) : M (Option Expr) := do
  let F ← read
  let mut found := #[]
  for i in m do
    let_expr indicator _ _ p := ← atomAt i | continue
    let_expr Eq type a b := p | continue
    let candidates ← if type != F.K then pure (if a == x then [b] else if b == x then [a] else [])
      else if (← inferType x) != F.K then pure []
      else [F.sub, F.add].mapM fun op => do (← norm (mkApp2 op x a)).poly.toExpr
    for t in candidates.filter (!·.containsFVar x.fvarId!) do
      if let some inside ← attempt do evident (← mkAppM ``Membership.mem #[set, t]) then found := found.push (t, inside)
  let #[(t, inside)] := found | return none
  let only ← withLocalDeclD `x g.bindingDomain! fun x => do
    mkLambdaFVars #[x] (← equal (g.beta #[x]) (mkApp2 F.mul (F.apply ``indicator #[← mkEq x t]) (g.beta #[x])))
  return mkAppN (mkConst ``sum_point)
    #[F.K, g.bindingDomain!, F.inst, set, g, t, ← evident (← mkAppM ``IsSet #[set]), inside, only]

partial def positive (e : Expr) : M Expr := do
  let F ← read
  let some c := (← norm e).poly.number?.filter (0 < ·) | throwError "{e} is not a positive number"
  let proof := F.apply ``fraction_pos #[mkRawNatLit c.num.natAbs, mkRawNatLit c.den, eagerReflBoolTrue]
  let claim ← inferType proof
  return mkApp6 (mkConst ``transport) F.K claim.appFn! e claim.appArg! (← equal e claim.appArg!) proof

/-- A proof of `goal` by one of the hypotheses. -/
partial def known (goal : Expr) : M (Option Expr) := do
  (← getLCtx).findDeclRevM? fun hypothesis => do
    let conclusion := tidy (← instantiateMVars hypothesis.type).cleanupAnnotations.getForallBody
    if hypothesis.isImplementationDetail || conclusion.getAppFn.constName != goal.getAppFn.constName then return none
    attempt (instanceOf hypothesis.toExpr (isDefEq · goal))

/-- A proof that a term lies in a domain, or has a sign, where its form shows that. -/
partial def evident (goal : Expr) : M Expr := do
  let goal := tidy goal
  unless (← get).shown.contains goal do
    let proof ← attempt (afresh goal)
    modify fun s => { s with shown := s.shown.insert goal proof }
  (← get).shown[goal]!.getDM (throwError "the form does not show that {goal}")

partial def afresh (goal : Expr) : M Expr := do
  let e := goal.appArg!
  let proof ← match_expr goal with
    | LT.lt _ _ _ _ => positive e
    | Ne _ set _ =>
      if (elements? set).isSome then mkAppM ``List.cons_ne_nil #[set.appFn!.appArg!, set.appArg!]
      else mkAppM ``IsSet.nonempty #[← evident (← mkAppM ``IsSet #[set])]
    | IsSet _ _ => (← known goal).getDM (throwError "{e} is not a finite set")
    | _ => do
      if !goal.isAppOf ``LE.le then if let some proof ← known goal then return mkExpectedPropHint proof goal
      let type ← instantiateMVars (← inferType e)
      let form ← normal type e
      pure (mkApp6 (mkConst ``transport) type goal.appFn! e form.expr (form.prove type e)
        (← byForm (goal.appFn!.app form.expr)))
  return mkExpectedPropHint proof goal

partial def byForm (goal : Expr) : M Expr := do
  let (F, e) := (← read, goal.appArg!)
  if goal.isAppOf ``LE.le then
    return ← if e == F.numeral 0 then pure (F.apply ``le_refl #[e]) else mkAppM ``nonneg_of_pos #[← positive e]
  if goal.isAppOf ``Natural || goal.isAppOf ``Whole then
    let (isWhole, part) := (goal.isAppOf ``Whole, fun x => byForm (goal.appFn!.app x))
    match_expr e with
    | HAdd.hAdd _ _ _ _ a b => return F.apply (if isWhole then ``Whole.add else ``Natural.add) #[a, b, ← part a, ← part b]
    | HMul.hMul _ _ _ _ a b => return F.apply (if isWhole then ``Whole.mul else ``Natural.mul) #[a, b, ← part a, ← part b]
    | Neg.neg _ _ a => if isWhole then return F.apply ``Whole.neg #[a, ← part a]
    | OfNat.ofNat _ n _ => if !isWhole then return F.apply ``Natural.numeral #[n]
    | indicator _ _ p => if !isWhole then return F.apply ``indicator_natural #[p]
    | floor _ _ a =>
      if isWhole then return F.apply ``floor_whole #[a]
      return ← instanceOf (F.apply ``floor_natural #[a, F.numeral (denominator (← norm a).poly)]) fun _ => pure true
    | _ => pure ()
  if let some proof ← known goal then return proof
  if goal.isAppOf ``Whole then return F.apply ``Natural.whole #[e, ← byForm (F.apply ``Natural #[e])]
  if let some (.inductInfo predicate) := (← getEnv).find? goal.getAppFn.constName then
    for rule in predicate.ctors do
      if let some proof ← attempt (instanceOf (mkConst rule) (isDefEq · goal)) then return proof
  if let some listed := elements? goal.appFn!.appArg! then
    let type ← inferType e
    return ← memberAt type e listed ((← listed.mapM fun x => return (← normal type x).expr).idxOf e)
  throwError "the form does not show that {goal}"

end

end Exactrl.Forms
