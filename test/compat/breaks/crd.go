package breaks

import (
	"maps"
	"reflect"
	"slices"
)

// CRD is the part of a CustomResourceDefinition that manifests and clients depend on.
type CRD struct {
	Spec struct {
		Scope string
		Names struct {
			Kind                   string
			ShortNames, Categories []string
		}
		Versions []Version
	}
}

// Version is one version of a [CRD].
type Version struct {
	Name   string
	Served bool
	Schema struct{ OpenAPIV3Schema *Schema }
}

// Schema describes a field.
type Schema struct {
	Type, Format, Pattern string
	Default               any
	Enum                  []any
	Required              []string

	Properties                  map[string]*Schema
	Items, AdditionalProperties *Schema

	Minimum, MinLength, MinItems, MinProperties *float64
	Maximum, MaxLength, MaxItems, MaxProperties *float64

	ListType    string `json:"x-kubernetes-list-type"`
	IntOrString bool   `json:"x-kubernetes-int-or-string"`
}

// InCRD compares two definitions of a kind. It cannot judge CEL rules.
func InCRD(old, now CRD) []string {
	var found findings
	kind := old.Spec.Names.Kind
	found.ifChanged(kind, "kind", kind, now.Spec.Names.Kind)
	found.ifChanged(kind, "scope", old.Spec.Scope, now.Spec.Scope)
	aliases := slices.Concat(now.Spec.Names.ShortNames, now.Spec.Names.Categories)
	for _, alias := range slices.Concat(old.Spec.Names.ShortNames, old.Spec.Names.Categories) {
		if !slices.Contains(aliases, alias) {
			found.add(kind, "no longer goes by %q", alias)
		}
	}
	for _, version := range old.Spec.Versions {
		if !version.Served {
			continue
		}
		path := kind + "/" + version.Name
		i := slices.IndexFunc(now.Spec.Versions, func(v Version) bool { return v.Served && v.Name == version.Name })
		if i < 0 {
			found.add(path, "no longer served")
			continue
		}
		found.inSchema(path, version.Schema.OpenAPIV3Schema, now.Spec.Versions[i].Schema.OpenAPIV3Schema)
	}
	return found
}

func (f *findings) inSchema(path string, old, now *Schema) {
	if old == nil {
		return
	}
	if now == nil {
		f.add(path, "removed")
		return
	}
	f.ifChanged(path, "type", old.Type, now.Type)
	f.ifChanged(path, "int-or-string", old.IntOrString, now.IntOrString)
	f.ifChanged(path, "format", old.Format, now.Format)
	f.ifChanged(path, "list type", old.ListType, now.ListType)
	f.ifChanged(path, "default", old.Default, now.Default)
	if now.Pattern != "" {
		f.ifChanged(path, "pattern", old.Pattern, now.Pattern)
	}
	f.inEnum(path, old.Enum, now.Enum)
	f.inBounds(path, old, now)
	for _, name := range now.Required {
		if !slices.Contains(old.Required, name) {
			f.add(path+"."+name, "newly required")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		f.inSchema(path+"."+name, old.Properties[name], now.Properties[name])
	}
	f.inSchema(path+"[]", old.Items, now.Items)
	f.inSchema(path+".*", old.AdditionalProperties, now.AdditionalProperties)
}

func (f *findings) inEnum(path string, old, now []any) {
	if len(now) == 0 {
		return
	}
	if len(old) == 0 {
		f.add(path, "narrowed to %v", now)
	}
	for _, value := range old {
		if !slices.ContainsFunc(now, func(other any) bool { return reflect.DeepEqual(value, other) }) {
			f.add(path, "no longer takes %v", value)
		}
	}
}

func (f *findings) inBounds(path string, old, now *Schema) {
	lower := func(name string, old, now *float64) {
		if now != nil && (old == nil || *now > *old) {
			f.add(path, "%s raised to %v", name, *now)
		}
	}
	upper := func(name string, old, now *float64) {
		if now != nil && (old == nil || *now < *old) {
			f.add(path, "%s lowered to %v", name, *now)
		}
	}
	lower("minimum", old.Minimum, now.Minimum)
	lower("minLength", old.MinLength, now.MinLength)
	lower("minItems", old.MinItems, now.MinItems)
	lower("minProperties", old.MinProperties, now.MinProperties)
	upper("maximum", old.Maximum, now.Maximum)
	upper("maxLength", old.MaxLength, now.MaxLength)
	upper("maxItems", old.MaxItems, now.MaxItems)
	upper("maxProperties", old.MaxProperties, now.MaxProperties)
}
