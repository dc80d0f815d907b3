# All that the user who runs `agentgrid dispatch --on kubernetes` needs in the namespace. The pods need no rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentgrid
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  # A pod's status says why it waits or has ended. An event says why a Job has no pod, as with a quota.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
