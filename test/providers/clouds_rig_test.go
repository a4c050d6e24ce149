package providers_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"

	"github.com/oharness/oharness-operator/test/fakecloud"
	. "github.com/oharness/oharness-operator/test/testbed"
)

type fields = map[string]any

// cloudRig is the fake clouds, in an environment in which every token service is on loopback.
type cloudRig struct {
	*fakecloud.Server
	secure *httptest.Server
	// node stands for the services of a node, which have no TLS.
	node      *httptest.Server
	tokenFile string
}

func newCloudRig() *cloudRig {
	rig := &cloudRig{Server: fakecloud.New(), tokenFile: filepath.Join(DirWith("token", fakecloud.PodToken), "token")}
	rig.secure = httptest.NewTLSServer(rig)
	DeferCleanup(rig.secure.Close)
	rig.node = httptest.NewServer(rig)
	DeferCleanup(rig.node.Close)
	standard := http.DefaultTransport
	http.DefaultTransport = rig.secure.Client().Transport // It trusts the server's certificate.
	DeferCleanup(func() { http.DefaultTransport = standard })
	setEnv(
		"AZURE_AUTHORITY_HOST", rig.secure.URL, "AWS_ENDPOINT_URL_STS", rig.secure.URL+"/sts",
		"GCE_METADATA_HOST", rig.node.Listener.Addr().String(),
		"AZURE_FEDERATED_TOKEN_FILE", "", "AZURE_REGIONAL_AUTHORITY_NAME", "", "AWS_WEB_IDENTITY_TOKEN_FILE", "",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI", "", "GOOGLE_APPLICATION_CREDENTIALS", "")
	return rig
}

func setEnv(namesAndValues ...string) {
	for i := 0; i < len(namesAndValues); i += 2 {
		GinkgoT().Setenv(namesAndValues[i], namesAndValues[i+1])
	}
}

// signIn is a way to be known to a platform. prepare does what a cluster would, and returns fields of the config.
type signIn struct {
	name, platform string
	prepare        func(*cloudRig) fields
}

func withAPIKey(*cloudRig) fields { return fields{"apiKey": fakecloud.APIKey} }

var (
	azureIdentity = signIn{"Azure's workload identity", "azure", func(rig *cloudRig) fields {
		setEnv("AZURE_FEDERATED_TOKEN_FILE", rig.tokenFile,
			"AZURE_TENANT_ID", fakecloud.AzureTenant, "AZURE_CLIENT_ID", fakecloud.AzureClient)
		return nil
	}}
	awsRole = signIn{"a role of AWS", "bedrock", func(rig *cloudRig) fields {
		setEnv("AWS_WEB_IDENTITY_TOKEN_FILE", rig.tokenFile, "AWS_ROLE_ARN", fakecloud.AWSRole)
		return nil
	}}
	awsPodIdentity = signIn{"EKS Pod Identity", "bedrock", func(rig *cloudRig) fields {
		setEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI", rig.node.URL+"/v1/credentials",
			"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", rig.tokenFile)
		return nil
	}}
	googleIdentity = signIn{"GKE's workload identity", "vertex", func(*cloudRig) fields { return nil }}
	googleKey      = signIn{"a key of Google's", "vertex", func(rig *cloudRig) fields {
		return fields{"serviceAccountKey": Must(rig.NewGoogleKey(rig.secure.URL))}
	}}
	googleFile = signIn{"a credentials file of Google's", "vertex", func(rig *cloudRig) fields {
		WriteFile(rig.tokenFile, Must(rig.NewGoogleKey(rig.secure.URL)))
		setEnv("GOOGLE_APPLICATION_CREDENTIALS", rig.tokenFile)
		return nil
	}}
	azureKey   = signIn{"a key of Azure's", "azure", withAPIKey}
	bedrockKey = signIn{"a key of Bedrock's", "bedrock", withAPIKey}
	awsKeys    = signIn{"access keys of AWS", "bedrock", func(*cloudRig) fields {
		return fields{"accessKeyId": fakecloud.AWSKeyID, "secretAccessKey": fakecloud.AWSSecretKey + "\n"}
	}}

	withTokens = []signIn{azureIdentity, awsRole, awsPodIdentity, googleIdentity, googleKey, googleFile}
	withKeys   = []signIn{azureKey, bedrockKey, awsKeys}
)

// config returns that of a plugin with the one provider "cloud".
func (rig *cloudRig) config(f wireFormat, way signIn) string {
	provider := fields{"platform": way.platform, "baseURL": rig.secure.URL}
	switch way.platform {
	case "azure":
		path := map[string]string{"messages": "/azure/anthropic"}[f.name]
		provider["baseURL"] = rig.secure.URL + cmp.Or(path, "/azure/openai/v1")
	case "vertex":
		provider["project"] = fakecloud.Project
		fallthrough
	default:
		provider["region"] = fakecloud.Region
	}
	if f.name == responses.name {
		provider["api"] = f.name
	}
	maps.Copy(provider, way.prepare(rig))
	return string(Must(json.Marshal(fields{"providers": fields{"cloud": provider}})))
}

func (rig *cloudRig) model(f wireFormat, way signIn) *Model {
	return StartModel(f.plugin(), rig.config(f, way))
}
