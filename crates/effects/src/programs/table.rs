//! One row for each program, in the order of the alphabet. `row.rs` explains the columns.

use super::row::{Program, program};

pub(super) static PROGRAMS: &[Program] = &[
    program("adb")
        .wipes(&["uninstall !-k"]),
    program("alembic")
        .migrates(&["upgrade|downgrade|stamp !--sql"])
        .resets(&[".. downgrade base"]),
    program("altool")
        .writes(&["--upload-app|--upload-package"]),
    program("amplify")
        .writes(&["push|publish"])
        .destroys(&["delete|terminate", "app|env delete|remove"]),
    program("ansible-playbook")
        .writes(&["* !--check|-C|--syntax-check|--list*"])
        .but(&[".. local -c|--connection"])
        .at("-i --inventory"),
    program("apt apt-get dnf yum apk")
        .administers(&["install|add|remove|purge|upgrade"]),
    program("argocd")
        .writes(&["app sync|rollback|set|create"])
        .at("--server")
        .destroys(&["app delete", "uninstall"]),
    program("artisan")
        .migrates(&["migrate|migrate:rollback|db:seed"])
        .resets(&[".. migrate:fresh|migrate:reset|migrate:refresh|db:wipe"]),
    program("atlas")
        .migrates(&["migrate|schema apply"])
        .resets(&["drop|reset", "schema clean"])
        .destroys(&["projects|project|branches|database|databases|db|clusters delete|destroy", "stop --no-backup"]),
    program("aws")
        .writes(&["s3 rm|mb", "* create-*|put-*|update-*|delete-*|modify-*|send-*|attach-*|detach-*|change-*|restore-*|reboot-*|batch-write-item|run-instances|run-task|stop-instances|publish|invoke|deploy"])
        .at("--profile AWS_PROFILE")
        .but(&["eks update-kubeconfig"])
        .copies(&["s3 cp|sync|mv"])
        .destroys(&["s3 rb", "s3 rm --recursive", "s3 sync * s3://* --delete", "ec2 terminate-instances|delete-volume|delete-snapshot|delete-vpc", "* delete-bucket|delete-stack*|delete-*cluster|delete-db-instance|delete-db-*snapshot|delete-table|delete-database|delete-repository|delete-file-system|delete-nodegroup", "* delete-replication-group|delete-*domain|delete-hosted-zone|delete-user-pool|delete-*vault|delete-app|delete-application|terminate-environment|schedule-key-deletion|close-account|delete-instance"]),
    program("az")
        .writes(&[".. create|update|deploy|up|set|upload|upload-batch|import|restart|stop|swap|delete"])
        .at("--subscription -g --resource-group")
        .but(&["account|config|cloud|extension|bicep|repos|boards"])
        .destroys(&["group|aks|vm|vmss|disk|acr|cosmosdb|redis|keyvault|webapp|functionapp|containerapp|repos delete|purge", ".. account|container|share|server|flexible-server|db|database|mi|project|repository delete", "stack * delete", "storage blob|file delete-batch"]),
    program("azcopy")
        .copies(&["put|sync|copy|cp"]),
    program("azd")
        .writes(&["up|deploy|provision"])
        .at("-e --environment")
        .destroys(&["down"]),
    program("bq")
        .writes(&["load|cp|update|insert"])
        .at("--project_id")
        .destroys(&["rm"]),
    program("buildah")
        .publishes(&["push", "image|compose|manifest push", "build|buildx --push"]),
    program("cap dep")
        .writes(&[".. deploy|deploy:rollback"]),
    program("cargo")
        .publishes(&["publish|yank !-n", "release|smart-release -x|--execute", "workspaces|ws publish"]),
    program("cast")
        .writes(&["send --rpc-url"])
        .at("--rpc-url"),
    program("cdk aws-cdk cdktf")
        .writes(&["deploy", "svc deploy"])
        .at("--profile --stage --config-env AWS_PROFILE")
        .destroys(&["destroy"]),
    program("certbot")
        .inspects(&["certificates"]),
    program("cf clasp")
        .writes(&["push|deploy"]),
    program("civo vultr-cli oci ibmcloud openstack exo")
        .destroys(&[".. droplet|linodes|server|instance|cluster|kubernetes|lke|database*|db|volume*|bucket|apps|project*|stack|compartment delete|rm|remove|terminate|cluster-delete"]),
    program("console")
        .migrates(&["doctrine:migrations:migrate"])
        .resets(&["doctrine:database:drop|doctrine:schema:drop|d:d:d", "doctrine:fixtures:load !--append"]),
    program("convex")
        .writes(&["deploy", "import|run --prod", "env set|remove --prod"]),
    program("crictl")
        .inspects(&["get|describe|logs|top|ps", "kubectl get|describe|logs|top"]),
    program("crontab fdisk")
        .inspects(&["-l"]),
    program("dart flutter")
        .publishes(&["pub publish !-n"]),
    program("databricks")
        .writes(&["bundle deploy|run"])
        .at("-t --target --profile"),
    program("dbmate migrate goose")
        .migrates(&[".. up|down|migrate|rollback"])
        .resets(&["drop|reset", "schema clean"]),
    program("dbt").writes(&["run|build|seed|snapshot .. prod*"]).at("-t --target"),
    program("devicectl")
        .wipes(&["device uninstall"]),
    program("diesel sqlx")
        .migrates(&["migration|migrate run|revert|redo"])
        .resets(&["database|db reset|drop"]),
    program("dmesg")
        .inspects(&["!-c|-C|--clear|--read-clear"]),
    program("docker podman")
        .inspects(&["ps|logs|inspect|images|stats|top|info|version|port", "compose|container|image|volume|network|system ps|logs|ls|inspect|df"])
        .administers(&["up|down|restart|stop|rm", "compose|stack|service up|down|restart|stop|deploy|update"])
        .publishes(&["push", "image|compose|manifest push", "build|buildx --push"])
        .destroys(&["volume rm|remove|prune", "system prune --volumes", "system reset", "compose down -v|--volumes", "stack rm|remove|down"]),
    program("docker-compose")
        .inspects(&["ps|logs|inspect|images|stats|top|info|version|port", "compose|container|image|volume|network|system ps|logs|ls|inspect|df"])
        .administers(&["up|down|restart|stop|rm", "compose|stack|service up|down|restart|stop|deploy|update"])
        .publishes(&["push", "image|compose|manifest push", "build|buildx --push"])
        .destroys(&["down -v|--volumes"]),
    program("doctl linode-cli hcloud scw")
        .writes(&[".. create|update|create-deployment|rebuild|reboot|resize|power-off"])
        .at("--context")
        .but(&["context"])
        .destroys(&[".. droplet|linodes|server|instance|cluster|kubernetes|lke|database*|db|volume*|bucket|apps|project*|stack|compartment delete|rm|remove|terminate|cluster-delete"]),
    program("doppler infisical")
        .writes(&["secrets set|upload|delete"])
        .at("-c --config --env"),
    program("dotnet")
        .migrates(&[".. database update"])
        .publishes(&["nuget push|delete"])
        .resets(&[".. database drop", ".. database update 0"]),
    program("dotnet-ef")
        .migrates(&[".. database update"])
        .resets(&[".. database drop", ".. database update 0"]),
    program("drizzle-kit")
        .migrates(&["push*|migrate"])
        .resets(&["push --force"]),
    program("dropdb")
        .resets(&["*"]),
    program("eas")
        .writes(&["submit|update|deploy", "build --auto-submit"])
        .at("--channel --branch"),
    program("fastboot")
        .wipes(&["-w", "erase|format userdata"]),
    program("fastlane")
        .writes(&[".. deliver|pilot|supply|upload*|deploy|release|beta"]),
    program("firebase")
        .writes(&["deploy|hosting:channel:deploy|hosting:clone|hosting:disable|database:set|database:update|database:push|functions:delete|functions:secrets:set|auth:import|appdistribution:distribute"])
        .at("-P --project")
        .resets(&["firestore:delete -r|--recursive|--all-collections", "database:remove"])
        .destroys(&["firestore:databases:delete|hosting:sites:delete"]),
    program("flask")
        .migrates(&[".. db upgrade|downgrade"])
        .resets(&[".. downgrade base"]),
    program("flux")
        .destroys(&["app delete", "uninstall"]),
    program("fly flyctl")
        .writes(&["deploy|launch", "secrets set|unset|import", "scale count|vm|memory", "apps|machine|machines create|run|update|stop|restart|destroy"])
        .at("-a --app -c --config FLY_APP")
        .but(&["deploy --build-only"])
        .destroys(&["destroy", "apps|app|volumes|volume|vol|postgres|mpg destroy|delete|rm"]),
    program("flyway")
        .migrates(&["migrate"])
        .resets(&["clean"]),
    program("forge")
        .writes(&["script|create --broadcast"])
        .at("--rpc-url"),
    program("gcloud")
        .writes(&[".. deploy|create|update|patch|delete|submit|import|execute|publish|update-traffic|add-iam-policy-binding|stop|restart|resize"])
        .at("--project CLOUDSDK_CORE_PROJECT")
        .but(&["config|components|auth", ".. list|describe"])
        .copies(&["storage cp|mv|rsync", "compute scp"])
        .destroys(&[".. projects|folders|clusters|node-pools|instances|databases|disks|buckets|repositories|repos|deployments|services|tables|managed-zones delete", ".. storage rm -r|-R|--recursive"]),
    program("gem")
        .publishes(&["push|yank"]),
    program("gh glab")
        .destroys(&["repo|project delete"]),
    program("git")
        .administers(&["pull|checkout|switch|reset|merge"]),
    program("gh-pages").writes(&["-d|--dist"]),
    program("goreleaser")
        .publishes(&["release !--snapshot|--skip*"]),
    program("gradle gradlew")
        .publishes(&[".. publish|*:publish|*publishPlugins|*publishTo[SC]*|*publish*Repository|*publish*MavenCentral|publishSigned|jib !-m"])
        .resets(&[".. flyway:clean|flywayClean|liquibase:dropAll"]),
    program("gsutil")
        .copies(&["cp|mv|rsync"])
        .destroys(&["rb", "rm -r|-R", "rm gs://*[*]*"]),
    program("helm")
        .writes(&["install|upgrade|rollback|apply|sync"])
        .at("--kube-context")
        .publishes(&["push|cm-push"])
        .destroys(&["uninstall|delete|del|un|destroy"]),
    program("helmfile")
        .writes(&["install|upgrade|rollback|apply|sync"])
        .at("--kube-context")
        .destroys(&["uninstall|delete|del|un|destroy"]),
    program("heroku")
        .writes(&["config:set|config:unset|ps:scale|ps:restart|ps:stop|restart|rollback|releases:rollback|container:push|container:release|pg:push|pg:copy|pg:backups:restore|maintenance:on|pipelines:promote"])
        .at("-a --app -r --remote")
        .resets(&["pg:reset"])
        .destroys(&["apps:destroy|apps:delete|destroy|addons:destroy"]),
    program("hf huggingface-cli")
        .writes(&["upload|upload-large-folder"]),
    program("ideviceinstaller")
        .wipes(&["uninstall", "-U|--uninstall"]),
    program("iptables ip6tables")
        .inspects(&["-L|-S|--list*"]),
    program("journalctl")
        .inspects(&["!--vacuum*|--rotate|--flush"]),
    program("k3d")
        .destroys(&["cluster delete"]),
    program("kamal")
        .writes(&["deploy|redeploy|rollback|setup"])
        .at("-d --destination"),
    program("kind eksctl kops")
        .destroys(&["delete cluster*|nodegroup"]),
    program("knex")
        .migrates(&["migrate:latest|migrate:up|migrate:down|migrate:rollback|seed:run"])
        .resets(&["migrate:rollback --all"]),
    program("kubeadm talosctl")
        .destroys(&["reset"]),
    program("kubectl")
        .inspects(&["get|describe|logs|top|ps", "kubectl get|describe|logs|top"])
        .writes(&["apply|create|replace|patch|delete|scale|set|edit|label|annotate|drain|cordon|taint|expose", "rollout restart|undo"])
        .at("--context")
        .destroys(&[".. delete ns|ns/*|namespace*|project|pv|pv/*|pvc*|*,pv*|*,ns|persistentvolume*|crd*|customresourcedefinition*|node|nodes|node/*|cluster|clusters", "delete all|all,*|deploy*|statefulset*|sts|secret* --all"]),
    program("lerna changeset changesets jsr deno vsce ovsx rush nx")
        .publishes(&["publish|unpublish", "release publish"]),
    program("liquibase")
        .migrates(&["update|rollback"])
        .resets(&["dropAll|drop-all"]),
    program("lsblk blkid zcat zgrep last getent pg_isready")
        .inspects(&["!--help"]),
    program("manage.py django-admin django")
        .migrates(&["migrate|loaddata !--plan|--check"])
        .resets(&["flush|reset_db|reset_schema", "migrate * zero"]),
    program("mc")
        .destroys(&["rb", "rm|del -r|--recursive"]),
    program("microk8s k3s")
        .inspects(&["get|describe|logs|top|ps", "kubectl get|describe|logs|top"])
        .destroys(&[".. delete ns|ns/*|namespace*|project|pv|pv/*|pvc*|*,pv*|*,ns|persistentvolume*|crd*|customresourcedefinition*|node|nodes|node/*|cluster|clusters", "delete all|all,*|deploy*|statefulset*|sts|secret* --all"]),
    program("minikube colima")
        .destroys(&["delete"]),
    program("mix")
        .migrates(&[".. ecto.migrate|ecto.rollback"])
        .publishes(&["hex.publish"])
        .resets(&[".. ecto.drop|ecto.reset"]),
    program("mkdocs")
        .writes(&["gh-deploy"]),
    program("modal deployctl sanity")
        .writes(&["deploy", "dataset import"])
        .at("-e --env --project"),
    program("mongorestore mongoimport")
        .resets(&["--drop"]),
    program("mvn mvnw")
        .publishes(&[".. deploy|deploy:*|release:perform|jib:build"])
        .resets(&[".. flyway:clean|flywayClean|liquibase:dropAll"]),
    program("mysqladmin mariadb-admin")
        .resets(&[".. drop"]),
    program("neonctl neon turso")
        .destroys(&["projects|project|branches|database|databases|db|clusters delete|destroy", "stop --no-backup"]),
    program("nerdctl")
        .publishes(&["push", "image|compose|manifest push", "build|buildx --push"])
        .destroys(&["volume rm|remove|prune", "system prune --volumes", "system reset", "compose down -v|--volumes", "stack rm|remove|down"]),
    program("netlify ntl")
        .writes(&["deploy|env:set|env:unset|env:import"])
        .at("--site -s")
        .destroys(&["sites:delete"]),
    program("nft")
        .inspects(&["list"]),
    program("nginx apachectl apache2ctl sshd")
        .inspects(&["-t|-T|-v|-V !-s"]),
    program("node-pg-migrate")
        .migrates(&[".. up|down|migrate|rollback"]),
    program("nomad")
        .writes(&["run|stop", "job run|stop"])
        .at("-address NOMAD_ADDR"),
    program("notarytool")
        .writes(&["submit"])
        .at("--apple-id"),
    program("npm pnpm yarn bun")
        .publishes(&["publish|unpublish|deprecate", "npm publish", "recursive publish", "workspace * publish", "workspaces foreach .. publish"]),
    program("nuget choco oras crane")
        .publishes(&["push|cm-push"]),
    program("oc k")
        .writes(&["apply|create|replace|patch|delete|scale|set|edit|label|annotate|drain|cordon|taint|expose", "rollout restart|undo"])
        .at("--context")
        .destroys(&[".. delete ns|ns/*|namespace*|project|pv|pv/*|pvc*|*,pv*|*,ns|persistentvolume*|crd*|customresourcedefinition*|node|nodes|node/*|cluster|clusters", "delete all|all,*|deploy*|statefulset*|sts|secret* --all"]),
    program("pg_restore")
        .resets(&["-c|--clean -d|--dbname"]),
    program("pm")
        .wipes(&["clear !--cache-only", "uninstall !-k"]),
    program("pod")
        .publishes(&["trunk|repo push"]),
    program("podman-compose")
        .destroys(&["down -v|--volumes"]),
    program("prisma")
        .migrates(&["migrate deploy|dev|resolve", "db push|seed|execute"])
        .resets(&["migrate reset", "db push --force-reset|--accept-data-loss"]),
    program("pscale")
        .writes(&["deploy-request deploy", "branch promote"])
        .at("--org")
        .destroys(&["projects|project|branches|database|databases|db|clusters delete|destroy", "stop --no-backup"]),
    program("pulumi")
        .writes(&["up|update|import"])
        .at("-s --stack")
        .destroys(&["destroy|down", "stack rm|remove"]),
    program("rails")
        .migrates(&[".. db:migrate|db:migrate:up|db:migrate:down|db:migrate:redo|db:rollback|db:seed|db:prepare"])
        .resets(&[".. db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:structure:load|db:migrate:reset|db:seed:replant"]),
    program("railway")
        .writes(&["up|redeploy|down", "variables --set"])
        .at("-e --environment -s --service")
        .destroys(&["delete", "environment|volume|project delete"]),
    program("rake")
        .migrates(&[".. db:migrate|db:migrate:up|db:migrate:down|db:migrate:redo|db:rollback|db:seed|db:prepare"])
        .publishes(&[".. release"])
        .resets(&[".. db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:structure:load|db:migrate:reset|db:seed:replant"]),
    program("rclone")
        .copies(&["copy|copyto|sync|move|moveto"])
        .destroys(&["purge|delete"]),
    program("reboot shutdown")
        .administers(&["!--help"]),
    program("redis-cli valkey-cli keydb-cli")
        .resets(&["[fF][lL][uU][sS][hH][aAdD]*"]),
    program("render")
        .writes(&["deploys create", "restart"]),
    program("s3cmd")
        .copies(&["put|sync|copy|cp"])
        .destroys(&["rb", "rm|del -r|--recursive"]),
    program("sail")
        .resets(&[".. migrate:fresh|migrate:reset|migrate:refresh|db:wipe"]),
    program("sam copilot eb")
        .writes(&["deploy", "svc deploy"])
        .at("--profile --stage --config-env AWS_PROFILE")
        .destroys(&["delete|terminate", "app|env delete|remove"]),
    program("sbt")
        .publishes(&[".. publish|*:publish|*publishPlugins|*publishTo[SC]*|*publish*Repository|*publish*MavenCentral|publishSigned|jib !-m"]),
    program("scp rsync")
        .copies(&["*"]),
    program("security")
        .wipes(&["delete-keychain|delete-identity", "list-keychains|default-keychain|login-keychain -s"]),
    program("semantic-release release-it np")
        .publishes(&["!-d|--version|-v|--noop"]),
    program("sendmail mail mailx msmtp mutt swaks")
        .writes(&[".. *@*"]),
    program("sequelize sequelize-cli")
        .migrates(&["db:migrate|db:migrate:undo|db:seed*"])
        .resets(&["db:drop|db:migrate:undo:all"]),
    program("serverless sls sst")
        .writes(&["deploy", "svc deploy"])
        .at("--profile --stage --config-env AWS_PROFILE")
        .destroys(&["remove"]),
    program("service")
        .inspects(&["* status"])
        .administers(&[".. start|stop|restart|reload|enable|disable|delete"]),
    program("setup.py")
        .publishes(&[".. upload"]),
    program("sf sfdx")
        .writes(&["project deploy start", "data create|update|upsert|import|delete"])
        .at("-o --target-org"),
    program("shopify")
        .writes(&["theme push|publish|delete", "app deploy|release"])
        .at("-s --store -e --environment"),
    program("simctl")
        .wipes(&["erase|delete all"]),
    program("solana spl-token")
        .writes(&["transfer", "program deploy"])
        .at("-u --url"),
    program("stripe")
        .writes(&[".. create|update|delete|cancel|capture|confirm|post --live"]),
    program("supabase")
        .writes(&["db|config push", "functions deploy|delete", "secrets set|unset", "migration up|repair|down --linked"])
        .at("--project-ref")
        .resets(&["db reset"])
        .destroys(&["projects|project|branches|database|databases|db|clusters delete|destroy", "stop --no-backup"]),
    program("supervisorctl pm2")
        .inspects(&["status|list|logs"])
        .administers(&[".. start|stop|restart|reload|enable|disable|delete"]),
    program("swift")
        .publishes(&["package-registry publish"]),
    program("systemctl")
        .inspects(&["status|show|cat|is-*|list-*"])
        .administers(&[".. start|stop|restart|reload|enable|disable|delete"]),
    program("terraform tofu terragrunt")
        .writes(&["apply|import|taint", "run-all|run .. apply", "state rm|mv|push"])
        .at("-chdir -var-file TF_WORKSPACE")
        .destroys(&["destroy|destroy-all", "apply -destroy|--destroy", "run-all|run|stack .. destroy", "workspace delete -force"]),
    program("twilio")
        .writes(&["api:*:create|api:*:update|api:*:remove|email:send"]),
    program("twine maturin conan anaconda devpi cabal stack luarocks")
        .publishes(&["upload|publish"]),
    program("typeorm mikro-orm typeorm-ts-node-commonjs")
        .migrates(&["migration:run|migration:up|migration:revert|schema:sync"])
        .resets(&["schema:drop|schema:fresh|migration:fresh"]),
    program("ufw fail2ban-client")
        .inspects(&["status|list|logs"]),
    program("uv poetry hatch pdm flit rye gleam")
        .publishes(&["publish"]),
    program("vagrant")
        .destroys(&["destroy"]),
    program("vault bao")
        .writes(&["kv put|patch|delete|destroy", "write|delete"])
        .at("-address VAULT_ADDR"),
    program("vercel")
        .writes(&["deploy|promote|rollback|redeploy", "--prod !--help", "env|domains|dns|alias add|rm|remove|update|set"])
        .at("--target --scope --project")
        .but(&["build|pull|dev|inspect|logs|ls|list", "env ls|pull|run"])
        .destroys(&["remove|rm", "project|projects rm|remove"]),
    program("wg")
        .inspects(&["show"]),
    program("wrangler")
        .writes(&["deploy|publish|rollback", "pages|versions|triggers deploy|publish|upload", "secret put|delete|bulk", "d1 migrations apply --remote", "kv|r2 key|bulk|object put|delete --remote"])
        .at("-e --env --name --project-name")
        .destroys(&["delete", "d1 delete", "r2|kv|pages bucket|namespace|project delete", "kv:namespace delete"]),
];
