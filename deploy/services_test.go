package deploy

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// service is one process that a deployment file starts.
type service struct {
	name string
	// args follow "suncly", and are empty for another program.
	args []string
	// secrets are the files that it is given, relative to the folder of make-secrets.
	secrets []string
}

// role is the key in secretsOf.
func (s service) role() string {
	if len(s.args) > 0 {
		return s.args[0]
	}
	return path.Base(s.name)
}

func (s *service) give(files ...string) {
	for _, file := range files {
		if _, secret, ok := strings.Cut(file, "secrets/"); ok {
			s.secrets = append(s.secrets, strings.Split(secret, "/")[0])
		}
	}
}

func allServices(t *testing.T) []service {
	return append(append(composeServices(t), kubernetesServices(t)...), systemdServices(t)...)
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func documents[T any](t *testing.T, file string) (all []T) {
	t.Helper()
	for decoder := yaml.NewDecoder(bytes.NewReader(read(t, file))); ; {
		var document T
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		all = append(all, document)
	}
}

func composeServices(t *testing.T) (all []service) {
	type compose struct {
		Services map[string]struct {
			Image            string
			Command, Volumes []string
			EnvFile          []string `yaml:"env_file"`
		}
	}
	for name, spec := range documents[compose](t, "compose/compose.yaml")[0].Services {
		s := service{name: "compose/" + name}
		if spec.Image == "suncly" {
			s.args = spec.Command
		}
		s.give(spec.EnvFile...)
		for _, volume := range spec.Volumes {
			source, _, _ := strings.Cut(volume, ":")
			s.give(strings.Replace(source, "signing-key", "secrets/keys", 1))
		}
		all = append(all, s)
	}
	return all
}

type named struct{ Name string }

type container struct {
	Name    string
	Args    []string
	Env     []struct{ Name, Value string }
	EnvFrom []struct {
		SecretRef named `yaml:"secretRef"`
	} `yaml:"envFrom"`
	VolumeMounts []named `yaml:"volumeMounts"`
}

type pod struct {
	Containers     []container
	InitContainers []container `yaml:"initContainers"`
	Volumes        []struct {
		Name   string
		Secret struct {
			Name string `yaml:"secretName"`
		}
		Projected struct{ Sources []struct{ Secret named } }
	}
}

type object struct {
	Kind     string
	Metadata named
	Spec     struct {
		Template struct{ Spec pod }
		Triggers []struct{ Metadata map[string]string }
	}
}

type kustomization struct {
	Resources       []string
	SecretGenerator []struct {
		Name        string
		Files, Envs []string
	} `yaml:"secretGenerator"`
}

// secretNames lists the Secrets that a container can read.
func (p pod) secretNames(c container) (names []string) {
	for _, from := range c.EnvFrom {
		names = append(names, from.SecretRef.Name)
	}
	for _, mount := range c.VolumeMounts {
		for _, volume := range p.Volumes {
			if volume.Name != mount.Name {
				continue
			}
			names = append(names, volume.Secret.Name)
			for _, source := range volume.Projected.Sources {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}

func kubernetesServices(t *testing.T) (all []service) {
	root := documents[kustomization](t, "kubernetes/kustomization.yaml")[0]
	filesOf := map[string][]string{"": nil}
	for _, secret := range root.SecretGenerator {
		filesOf[secret.Name] = append(secret.Files, secret.Envs...)
	}
	for _, file := range append(root.Resources, "role-defaults.yaml") {
		for _, o := range documents[object](t, "kubernetes/"+file) {
			spec := o.Spec.Template.Spec
			for _, c := range append(spec.InitContainers, spec.Containers...) {
				s := service{name: "kubernetes/" + o.Metadata.Name}
				if o.Kind == "Deployment" {
					s.args = c.Args
				}
				for _, name := range spec.secretNames(c) {
					files, known := filesOf[name]
					if !known {
						t.Errorf("%s uses the Secret %s, which nothing makes", s.name, name)
					}
					s.give(files...)
				}
				all = append(all, s)
			}
		}
	}
	return all
}

func systemdServices(t *testing.T) (all []service) {
	units, _ := filepath.Glob("systemd/*.service")
	for _, unit := range units {
		s := service{name: unit}
		text := string(read(t, unit)) + string(read(t, "systemd/suncly-.service.d/10-common.conf"))
		for line := range strings.Lines(strings.ReplaceAll(text, "%i", "default")) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
			case "ExecStart":
				s.args = strings.Fields(value)[1:]
			case "EnvironmentFile", "LoadCredential":
				s.give(value)
			case "StateDirectory":
				s.give(strings.Replace(value, "suncly-orchestrator", "secrets/keys", 1))
			}
		}
		all = append(all, s)
	}
	return all
}
