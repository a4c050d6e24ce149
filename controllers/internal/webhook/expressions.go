package webhook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

const (
	// costLimit bounds one expression, in CEL's units: about one for a step, or for ten bytes of text.
	costLimit = 250_000
	// timeLimit bounds the expressions of a delivery, should their cost understate the work.
	timeLimit = 2 * time.Second
	// maxSessionKey is the most characters in a run's spec.session.
	maxSessionKey = 256
)

// Expressions are those of a webhook, compiled. They are safe for concurrent use.
type Expressions struct {
	kind                v1.WebhookType
	when, data, session expression
}

type expression struct {
	field   string
	result  *cel.Type
	program cel.Program
}

// Result is what the expressions make of a delivery.
type Result struct {
	// Wanted says that it gets a run. If not, the rest is empty.
	Wanted bool
	// Data is the text that follows the prompt.
	Data    string
	Session string
}

// ExpressionError says that an expression failed on a delivery. Only its Cause can quote that delivery.
type ExpressionError struct {
	Field string
	Cause error
}

func (e *ExpressionError) Error() string { return fmt.Sprintf("%s: %.300v", e.Field, e.Cause) }

// Compile returns the expressions, or the problem of the first that is invalid.
func Compile(hook *v1.TriggerWebhook) (*Expressions, *problem.Problem) {
	when, whenProblem := compile("spec.webhook.when", cmp.Or(hook.When, "true"), cel.BoolType)
	data, dataProblem := compile("spec.webhook.data", cmp.Or(hook.Data, "body"), cel.DynType)
	session, sessionProblem := compile("spec.webhook.session", cmp.Or(hook.Session, `""`), cel.StringType)
	if found := cmp.Or(whenProblem, dataProblem, sessionProblem); found != nil {
		return nil, found
	}
	return &Expressions{kind: hook.Type, when: when, data: data, session: session}, nil
}

func compile(field, source string, result *cel.Type) (expression, *problem.Problem) {
	invalid := func(why string) (expression, *problem.Problem) {
		return expression{}, problem.Stalling(v1.ReasonExpressionInvalid, "%s: %.500s", field, why)
	}
	env, err := cel.NewEnv(
		cel.Variable("body", cel.DynType), cel.Variable("headers", cel.MapType(cel.StringType, cel.StringType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
	if err != nil {
		return invalid(err.Error())
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return invalid(fmt.Sprintf("%d:%d: %s", first.Location.Line(), first.Location.Column()+1, first.Message))
	}
	if got := checked.OutputType(); got.Kind() != types.DynKind && !result.IsAssignableType(got) {
		return invalid(fmt.Sprintf("must be a %s, and is a %s", result, got))
	}
	program, err := env.Program(checked,
		cel.CostLimit(costLimit), cel.CostTracking(untypedCosts{}), cel.InterruptCheckFrequency(16))
	if err != nil {
		return invalid(err.Error())
	}
	return expression{field: field, result: result, program: program}, nil
}

// Evaluate parses a verified request. Its error is ErrNotJSON or an *ExpressionError.
func (e *Expressions) Evaluate(ctx context.Context, request Request) (Result, error) {
	variables, err := request.variables(e.kind)
	if err != nil {
		return Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	wanted, err := e.when.evaluate(ctx, variables)
	if err != nil || wanted != types.True {
		return Result{}, err
	}
	data, err := e.data.evaluate(ctx, variables)
	if err != nil {
		return Result{}, err
	}
	session, err := e.session.evaluate(ctx, variables)
	if err != nil {
		return Result{}, err
	}
	key, _ := session.Value().(string)
	if utf8.RuneCountInString(key) > maxSessionKey {
		key = fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return Result{Wanted: true, Data: markAsData(data), Session: key}, nil
}

func (e expression) evaluate(ctx context.Context, variables map[string]any) (ref.Val, error) {
	value, _, err := e.program.ContextEval(ctx, variables)
	if err == nil && !e.result.IsAssignableRuntimeType(value) {
		err = fmt.Errorf("must be a %s, and is a %s", e.result, value.Type().TypeName())
	}
	if err != nil {
		return nil, &ExpressionError{Field: e.field, Cause: err}
	}
	return value, nil
}

// untypedCosts prices calls by the size of their arguments. CEL does so only where it knows their types beforehand,
// which it never does for the body, and would let a value be doubled again and again for one unit each.
type untypedCosts struct{}

func (untypedCosts) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	switch function {
	case operators.Add:
		if _, isList := args[1].(traits.Lister); isList { // map and filter add each item to all that they have so far.
			return new(1 + sizeCost(args[1]))
		}
		return new(1 + sizeCost(args[0]) + sizeCost(args[1]))
	case operators.In:
		if _, isList := args[1].(traits.Lister); isList {
			return new(1 + sizeCost(args[1]))
		}
	case overloads.TypeConvertBytes, overloads.TypeConvertString:
		return new(1 + sizeCost(args[0]))
	}
	return nil
}

func sizeCost(value ref.Val) uint64 {
	switch value := value.(type) {
	case types.String:
		return uint64(len(value)) / 10
	case types.Bytes:
		return uint64(len(value)) / 10
	case traits.Lister:
		items, _ := value.Size().(types.Int)
		return uint64(max(items, 0))
	default:
		return 0
	}
}
