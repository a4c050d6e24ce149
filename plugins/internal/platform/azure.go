package platform

import (
	"context"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

const noAzureIdentity missingIdentity = "there is no apiKey, and the pod has no workload identity; it needs the " +
	"label azure.workload.identity/use, and its ServiceAccount the annotation azure.workload.identity/client-id"

func (c *Cloud) signInToAzure(ctx context.Context, service *tokenService) (credential, error) {
	file := os.Getenv("AZURE_FEDERATED_TOKEN_FILE")
	if file == "" || os.Getenv("AZURE_CLIENT_ID") == "" {
		return credential{}, noAzureIdentity
	}
	// The library would read the file after its first request, and the failure would pass for the service's.
	if _, err := os.ReadFile(file); err != nil { //nolint:gosec // Whoever sets the pod's variables names the file.
		return credential{}, err
	}
	identity, err := azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
		ClientOptions: policy.ClientOptions{Transport: service.client(), Retry: policy.RetryOptions{MaxRetries: -1}},
		// The cluster names the authority. Discovery would ask the public cloud about it.
		DisableInstanceDiscovery: true,
	})
	if err != nil {
		return credential{}, err
	}
	token, err := identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{c.api.AzureScope}})
	return credential{token: token.Token, expires: token.ExpiresOn}, err
}
